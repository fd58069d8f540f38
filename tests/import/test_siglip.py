"""The converter in C."""

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from tests.helpers import PROGRAM, run
from tests.tiny.siglip import WEIGHTS, encoder_kit
from tools.capfile.model_file import ModelFile


def test_no_lane_can_overflow_and_the_range_is_used(tiny_siglip):
    file = ModelFile.read(tiny_siglip.model)
    converted = [
        name
        for name, entry in file.header["tensors"].items()
        if entry["type"] == "int8" and name not in tiny_siglip.kit.header["tensors"]
    ]
    assert len(converted) == 13
    for name in converted:
        weights = file.array(name)
        lanes = weights.reshape(len(weights), -1, 2)
        loads = np.maximum(lanes.clip(min=0).sum(2), -lanes.clip(max=0).sum(2)).max(1)
        assert loads.min() >= 126 and loads.max() <= 128


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda values: None, "has no float tensor"),
        (lambda values: values.astype(np.int32), "has no float tensor"),
        (lambda values: values[:-1], "does not have 6144 values"),
        (lambda values: values * np.inf, "NaN or infinity"),
    ],
)
def test_a_checkpoint_that_does_not_suit_its_kit_is_refused(tiny_siglip, tmp_path, change, cause):
    tensors, name = load_file(tiny_siglip.published / WEIGHTS), "vision_model.head.mlp.fc1.weight"
    tensors[name] = change(tensors[name])
    save_file({key: own for key, own in tensors.items() if own is not None}, WEIGHTS)
    encoder_kit(tmp_path / WEIGHTS).write(tmp_path / "odd.kit")
    env = {"CAPTION_MODELS": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    assert cause in run(PROGRAM, "--pull", "odd", "--from", ".", env=env, status=1).stderr
    assert not list(tmp_path.glob("caption/models/*"))
