from pathlib import Path

import numpy as np
import pytest

from tests.helpers import CAT, SAMPLES

GRID = np.random.default_rng(0).normal(size=(14, 14, 64)).astype(np.float16).astype(np.float32)


def test_saved_grids_decode_to_the_photos_own_records(cli):
    direct = cli.records(SAMPLES, "--save-features", "grids")
    stored = cli.records("--features", "grids")
    assert [r["file"] for r in stored] == [f"grids/{Path(r['file']).name}.npy" for r in direct]
    assert [r["words"] for r in stored] == [r["words"] for r in direct]


@pytest.mark.parametrize(
    "variant",
    [
        GRID.astype(np.float16),
        GRID.astype(np.float64),
        GRID.astype(">f4"),
        GRID[None],
        GRID.reshape(196, 64),
        GRID.transpose(2, 0, 1)[None],
        np.asfortranarray(GRID),
        np.asfortranarray(GRID.reshape(196, 64)),
    ],
)
def test_layouts_that_people_save_give_one_result(cli, variant):
    np.save("grid.npy", GRID)
    expected = cli.record("--features", "grid.npy", "--attention")
    np.save("grid.npy", variant)
    assert cli.record("--features", "grid.npy", "--attention") == expected


@pytest.mark.parametrize(
    ("grid", "cause"),
    [
        (GRID[:7, :7], "shape is (7, 7, 64), but this model needs (14, 14, 64)"),
        (np.stack([GRID, GRID]), "shape is (2, 14, 14, 64)"),
        (np.float32(1), "shape is ()"),
        (GRID.astype(np.int32), "type is <i4"),
        (GRID * np.nan, "NaN"),
        (GRID * 1e30, "beyond a million"),
    ],
)
def test_a_wrong_grid_is_named(cli, grid, cause):
    np.save("grid.npy", grid)
    line = cli.refusal("--features", "grid.npy", status=1)
    assert line.startswith("caption: grid.npy: ") and cause in line


def test_a_cut_or_foreign_file_is_named(cli):
    np.save("grid.npy", GRID)
    whole = Path("grid.npy").read_bytes()
    for size, cause in {0: "empty", 30: "header is truncated", 5000: "ends early"}.items():
        Path("grid.npy").write_bytes(whole[:size])
        assert cause in cli.refusal("--features", "grid.npy", status=1)
    assert "not a NumPy" in cli.refusal("--features", CAT, status=1)
