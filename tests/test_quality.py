"""The models in the box, against what people wrote and the captions that the manual shows.

Each floor is a little under the score on these same pictures, which int8 gives on every CPU.
"""

import pytest

from tests.helpers import DEFAULT, PROGRAM, SAMPLES, SHIPPED, Command, needs_shared, run
from tests.quality import everyday_scores, open_world
from tools.bench.open_world import kind_scores
from tools.bench.unmerged import unmerged

DOCUMENTED = {
    DEFAULT: {
        "A man in a red jacket holding a motorcycle.": 0.390,
        "An orange and white cat laying on a bed.": 0.388,
        "A cup of coffee sitting on a red plate.": 0.522,
        "A man holding a camera in a field.": 0.516,
        "A large white and blue plane in the sky.": 0.298,
    },
    SHIPPED: {
        "A young boy holding a baseball bat in his hand.": 0.371,
        "A cat that is sitting on a bed.": 0.372,
        "A close up of a small cup of coffee.": 0.412,
        "A man holding a camera while standing on a street.": 0.410,
        "A large tower with a clock on top of it.": 0.408,
    },
}


@pytest.mark.parametrize("model", DOCUMENTED, ids=lambda model: model.stem)
def test_the_samples_keep_their_captions_and_confidences(model):
    records = Command(model).records(SAMPLES)
    assert [record["caption"] for record in records] == list(DOCUMENTED[model])
    confidences = [record["confidence"] for record in records]
    assert confidences == pytest.approx(list(DOCUMENTED[model].values()), abs=0.01)


def test_without_merging_the_default_writes_what_it_was_released_with(tmp_path):
    records = Command(unmerged(DEFAULT, tmp_path)).records(SAMPLES)
    assert records[1]["caption"] == "A close up of a cat laying on a bed."
    confidences = [record["confidence"] for record in records]
    assert confidences == pytest.approx([0.376, 0.527, 0.582, 0.526, 0.305], abs=0.01)


def test_the_default_is_the_better_model_in_the_box():
    assert run(PROGRAM, SAMPLES, "-q").stdout == Command(DEFAULT)(SAMPLES, "-q").stdout


@needs_shared
@pytest.mark.plain_build
@pytest.mark.parametrize(
    ("model", "cider", "pointing", "invention"),
    [(DEFAULT, 1.18, 0.87, 0.17), (SHIPPED, 1.02, 0.84, 0.18)],
    ids=["default", "cnn"],
)
def test_everyday_scenes(model, cider, pointing, invention):
    scores = everyday_scores(model)
    assert scores["cider"] >= cider
    assert scores["focus_in_box"] >= pointing
    assert scores["names_absent_object"] <= invention
    assert scores["doubted"] <= 0.1


@needs_shared
@pytest.mark.plain_build
def test_the_default_doubts_what_is_no_photo():
    assert kind_scores(open_world(DEFAULT, "kinds", 1))["non_photos_doubted"] >= 0.8
