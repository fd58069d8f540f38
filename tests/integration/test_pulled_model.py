"""The real siglip-transformer, on pictures that it never saw. Each floor is a little under what
it scores on these same pictures, where int8 gives the same result on every CPU."""

import pytest

from tests.helpers import CAT, PROGRAM, SAMPLES, Command, needs_shared, run
from tests.quality import everyday_scores, open_world
from tools.bench.open_world import EVERY_TAG, kind_scores, naming_scores

pytestmark = pytest.mark.plain_build
NAME = "siglip-transformer"


@pytest.fixture(scope="module")
def model(pulled):
    return pulled(NAME)


def test_it_names_what_coco_lacks_in_under_200_megabytes(model):
    rocket, cat = Command(model).records(SAMPLES / "rocket.jpg", CAT, *EVERY_TAG)
    assert "cat" in cat["caption"] and cat["tags"][0]["tag"] == "cat"
    assert any(tag["tag"].startswith(("rocket", "launch")) for tag in rocket["tags"])
    done = run("/usr/bin/time", "-f", "%M", PROGRAM, "-m", model, CAT, "-j2", "-q")
    assert int(done.stderr) * 1024 < 200e6


@needs_shared
def test_naming_tags_and_kinds(model):
    things = naming_scores(open_world(model, "things", 3))
    assert things["naming"] >= 0.74 and things["name_in_five_tags"] >= 0.86
    assert kind_scores(open_world(model, "kinds", 1))["kind"] >= 0.89


@needs_shared
def test_everyday_scenes(model):
    scores = everyday_scores(model)
    assert scores["cider"] >= 1.25
    assert scores["focus_in_box"] >= 0.86
    assert scores["names_absent_object"] <= 0.08
