"""The converter in C, against `transformers` on the same checkpoint."""

import pytest
import torch
from safetensors.torch import load_file, save_file
from torch.nn import functional

from tests.helpers import PROGRAM, engine_grid, picture, run
from tests.tiny import pixels
from tests.tiny_siglip import SIDE
from tools.capfile.kit import WEIGHTS, encoder_kit
from tools.capfile.layers import read_tensor
from tools.capfile.model_file import ModelFile
from tools.capfile.quantise import LANE_BUDGET, lane_loads
from tools.training.naming.grids import Pool


@pytest.mark.parametrize("seed", [100, 101, 102])
def test_grids_and_pooled_vectors_match_transformers(tiny_siglip, seed):
    expected = tiny_siglip.tower(pixels([seed], SIDE).permute(0, 3, 1, 2) / 127.5 - 1)
    shift, gain = (
        read_tensor(tiny_siglip.kit, f"calibration.vit.cells.{n}") for n in ("shift", "gain")
    )
    cells = engine_grid(tiny_siglip.model, picture(seed, (SIDE, SIDE))).flatten(0, 1)
    wanted = (expected.last_hidden_state[0] - shift) * gain
    assert (cells - wanted).norm() < 0.04 * wanted.norm()
    vector = Pool(ModelFile.read(tiny_siglip.model))(cells[None])
    assert (vector - functional.normalize(expected.pooler_output)).norm() < 0.03


def test_no_lane_can_overflow_and_the_range_is_used(tiny_siglip):
    file = ModelFile.read(tiny_siglip.model)
    converted = [
        name
        for name, entry in file.header["tensors"].items()
        if entry["type"] == "int8" and name not in tiny_siglip.kit.header["tensors"]
    ]
    loads = torch.cat([lane_loads(read_tensor(file, name), 1).amax(1) for name in converted])
    assert len(converted) == 13 and loads.min() >= LANE_BUDGET - 2 and loads.max() <= LANE_BUDGET


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda values: None, "has no float32 tensor"),
        (lambda values: values.half(), "has no float32 tensor"),
        (lambda values: values[:-1].clone(), "does not have 6144 values"),
        (lambda values: values / 0, "NaN or infinity"),
    ],
)
def test_a_checkpoint_that_does_not_suit_its_kit_is_refused(tiny_siglip, tmp_path, change, cause):
    tensors, name = load_file(tiny_siglip.published / WEIGHTS), "vision_model.head.mlp.fc1.weight"
    tensors[name] = change(tensors[name])
    save_file({key: own for key, own in tensors.items() if own is not None}, WEIGHTS)
    encoder_kit(tiny_siglip.tower, tmp_path, pixels([0], SIDE)).write(tmp_path / "odd.kit")
    env = {"CAPTION_MODELS": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    assert cause in run(PROGRAM, "--pull", "odd", "--from", ".", env=env, status=1).stderr
    assert not list(tmp_path.glob("caption/models/*"))
