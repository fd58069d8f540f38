"""The real siglip2-transformer, on pictures that it never saw. Each floor is a little under what
it scores on these same pictures, where int8 gives the same result on every CPU."""

import shutil
from pathlib import Path

import pytest

from tests.helpers import CAT, PROGRAM, SAMPLES, Command, needs_shared, run
from tests.quality import everyday_scores, open_world, wikipedia_cider
from tools.bench.open_world import kind_scores, naming_scores

pytestmark = pytest.mark.plain_build
SUBJECTS = {"cat": "cat", "coffee": "cup", "rocket": "rocket", "photographer": "man"}


@pytest.fixture(scope="module")
def model(pulled):
    return pulled("siglip2-transformer")


def test_it_captions_and_checks_sharp_photos_in_under_300_megabytes(model):
    records = Command(model).records(*(SAMPLES / f"{name}.jpg" for name in SUBJECTS))
    for record, subject in zip(records, SUBJECTS.values(), strict=True):
        assert subject in record["caption"] and len(record["words"]) >= 7
        assert record["match"] > 0.5 and "doubt" not in record
    done = run("/usr/bin/time", "-f", "%M", PROGRAM, "-m", model, CAT, "-j2", "--json")
    assert int(done.stderr) * 1024 < 300e6


def test_another_photos_caption_is_a_mismatch(model):
    for name, text in (("cat", "a cat with green eyes"), ("coffee", "a rocket on a launch pad")):
        shutil.copy(SAMPLES / f"{name}.jpg", ".")
        Path(f"{name}.txt").write_text(text)
    worst, best = Command(model).records("cat.jpg", "coffee.jpg", "--check")
    assert (worst["file"], worst["doubt"]) == ("coffee.jpg", "mismatch") and "doubt" not in best


@needs_shared
def test_sharp_pictures_of_every_kind(model):
    assert naming_scores(open_world(model, "things", 3))["naming"] >= 0.72
    assert kind_scores(open_world(model, "kinds", 1))["kind"] >= 0.85
    assert wikipedia_cider(model, 2) >= 0.32


@needs_shared
def test_everyday_scenes(model):
    scores = everyday_scores(model)
    assert scores["cider"] >= 1.1
    assert scores["focus_in_box"] >= 0.85
    assert scores["names_absent_object"] <= 0.06
