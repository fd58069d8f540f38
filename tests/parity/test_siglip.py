"""The converter in C, against `transformers` on the same checkpoint."""

import pytest
from torch.nn import functional

from tests.helpers import picture
from tests.parity.exported import engine_tensor, pixels
from tests.tiny.siglip import SIDE
from tools.capfile.layers import read_tensor
from tools.capfile.model_file import ModelFile
from tools.training.naming.grids import Pool


@pytest.mark.parametrize("seed", [100, 101, 102])
def test_grids_and_pooled_vectors_match_transformers(exported_siglip, seed):
    expected = exported_siglip.tower(pixels([seed], SIDE).permute(0, 3, 1, 2) / 127.5 - 1)
    shift, gain = (
        read_tensor(exported_siglip.kit, f"calibration.vit.cells.{n}") for n in ("shift", "gain")
    )
    cells = engine_tensor(exported_siglip.model, picture(seed, (SIDE, SIDE))).flatten(0, 1)
    wanted = (expected.last_hidden_state[0] - shift) * gain
    assert (cells - wanted).norm() < 0.04 * wanted.norm()
    vector = Pool(ModelFile.read(exported_siglip.model))(cells[None])
    assert (vector - functional.normalize(expected.pooler_output)).norm() < 0.03
