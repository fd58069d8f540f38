from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from tests.helpers import picture
from tests.parity.exported import engine_tensor, pixels, random_decoder, random_vit
from tests.parity.merged import run_merging
from tests.parity.published import random_dinov2
from tests.tiny.decoders import VOCABULARY
from tools.bench.traces import relative_error
from tools.capfile.decoders import add_decoder
from tools.capfile.vit import vit_file
from tools.networks.dinov2 import DEVIATION, MEAN, build_dinov2, is_dinov2
from tools.networks.grids import pack_grids, unpack_grids


def write(vit, calibration=None, **members):
    file = add_decoder(vit_file(vit, calibration), random_decoder(vit.shape.width), VOCABULARY)
    file.header |= members
    file.write(Path("vit.cap"))
    return "vit.cap"


def test_dinov2_matches_transformers():
    model = random_dinov2()
    model.save_pretrained("saved")
    tensors = load_file("saved/model.safetensors")
    assert is_dinov2(tensors)
    values = (pixels([7], 56) - torch.tensor(MEAN)) / torch.tensor(DEVIATION)
    expected = model(values.permute(0, 3, 1, 2)).last_hidden_state
    vit = build_dinov2(tensors)
    for calibration, limit in ((None, 1e-4), (pixels(range(10, 26), 56), 0.1)):
        grid = engine_tensor(write(vit, calibration), picture(7, (56, 56)))
        cells, summary = unpack_grids(grid[None], 128)
        assert grid.shape == (14, 14, 129)
        assert (cells - expected[:, 1:]).norm() < limit * cells.norm()
        assert (summary - expected[:, 0]).norm() < limit * summary.norm()


@pytest.mark.parametrize(("side", "patch"), [(5, 5), (18, 3), (23, 3), (40, 4)])
def test_any_number_of_patches_matches_pytorch(side, patch):
    vit = random_vit(side, patch)
    actual = engine_tensor(write(vit), picture(1, (side, side)))
    assert relative_error(actual, vit(pixels([1], side))[0]) < 1e-4


@pytest.mark.parametrize(("side", "kept"), [(40, [26, 9]), (56, [31, 12]), (72, [75, 66])])
def test_merged_cells_match_pytorch(side, kept):
    vit = random_vit(side)
    tokens = vit.first_tokens(pixels([1], side))[0]
    tokens = run_merging(vit.blocks, tokens, kept, spared=0, size_power=0.5)
    expected = pack_grids(vit.last_norm(tokens[None]), side // vit.patch)[0]
    actual = engine_tensor(write(vit, merging={"cells": kept}), picture(1, (side, side)))
    assert relative_error(actual, expected) < 1e-4
