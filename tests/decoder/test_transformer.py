import numpy as np
import pytest

from tests.helpers import CAT, Command


def test_a_region_hides_the_other_cells_and_the_summary(tiny_vit):
    rng, records = np.random.default_rng(0), []
    inside = rng.normal(size=(3, 7, 64))
    for _ in range(2):
        grid = rng.normal(size=(7, 7, 66))
        grid[:3, :, :64] = inside
        np.save("grid.npy", grid)
        flags = ("--features", "grid.npy", "--region", "0,0,1,0.4", "--attention")
        records.append(Command(tiny_vit.int8).record(*flags))
    assert records[0] == records[1]
    for word in records[0]["words"]:
        assert np.sum(word["attention"][:3]) == pytest.approx(1, abs=1e-3)


def test_the_widest_and_longest_search_fits_the_cache(tiny_vit):
    record = Command(tiny_vit.int8).record(CAT, "-b", 32, "--min-words", 100)
    assert len(record["words"]) == 100
