import numpy as np
import pytest

from tests.helpers import CAT, SAMPLES, engine_grid, picture


@pytest.fixture(params=["tiny", "tiny_vit"])
def models(request):
    return request.getfixturevalue(request.param)


def test_int8_grids_stay_close_to_float_ones(models):
    exact, rounded = (engine_grid(path, picture(5)) for path in (models.float, models.int8))
    assert 0 < np.linalg.norm(rounded - exact) < 0.08 * np.linalg.norm(exact)


@pytest.mark.parametrize("precision", ["int8", "float"])
def test_one_photo_gives_the_same_bits_on_any_number_of_threads(models, precision):
    model = getattr(models, precision)
    first, *others = (engine_grid(model, picture(5), "-j", threads) for threads in (1, 2, 5))
    assert all(np.array_equal(first, other) for other in others)


def test_results_depend_on_neither_threads_nor_neighbours(shipped):
    together = shipped.records(SAMPLES, "--attention", "-j", 1)
    assert together == shipped.records(SAMPLES, "--attention", "-j", 7)
    assert shipped.record(CAT, "--attention", "-j", 3) in together
