"""Merging cells. tests/parity compares its numbers with PyTorch's."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.helpers import CAT, Command, engine_grid, picture
from tools.capfile.model_file import ModelFile

CELLS, WIDTH = 49, 64


def merging(model, cells):
    file = ModelFile.read(model)
    file.header["merging"] = {"cells": cells}
    file.write(Path("merging.cap"))
    return "merging.cap"


def distinct_cells(grid):
    return len(np.unique(grid.reshape(CELLS, -1)[:, :WIDTH], axis=0))


@pytest.mark.parametrize("kept", [[50, 30], [40, 13], [2, 2], [25, 4096]])
def test_the_grid_keeps_its_shape_and_has_one_value_for_each_group(tiny_vit, kept):
    grid = engine_grid(merging(tiny_vit.int8, kept), picture(5))
    assert grid.shape == engine_grid(tiny_vit.int8, picture(5)).shape
    assert distinct_cells(grid) == min(kept) - 1  # the summary is a group of its own


def test_keeping_every_token_changes_nothing(tiny_vit):
    grid = engine_grid(merging(tiny_vit.int8, [50, 50]), picture(5))
    assert np.array_equal(grid, engine_grid(tiny_vit.int8, picture(5)))


@pytest.mark.parametrize("photo", [picture(5), Image.new("RGB", (56, 56), "white")])
def test_the_bits_depend_on_neither_threads_nor_kernels(tiny_vit, monkeypatch, photo):
    model = merging(tiny_vit.int8, [41, 27])
    expected = engine_grid(model, photo, "-j", 1)
    assert np.array_equal(engine_grid(model, photo, "-j", 3), expected)
    monkeypatch.setenv("CAPTION_KERNELS", "portable")
    assert np.array_equal(engine_grid(model, photo), expected)


@pytest.mark.parametrize(
    ("kept", "cause"),
    [([9], "each block"), ("all", "each block"), ([9, 1], "to keep"), ([9, None], "to keep")],
)
def test_a_faulty_plan_is_refused(tiny_vit, kept, cause):
    assert cause in Command(merging(tiny_vit.int8, kept))(CAT, status=2).stderr
