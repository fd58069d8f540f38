"""The real siglip-transformer, on pictures that it never saw. Each floor is a little under what
it scores on these same pictures, where int8 gives the same result on every CPU."""

import os
import subprocess
from pathlib import Path

import pytest
from pycocoevalcap.cider.cider import Cider

from tests.helpers import CAT, PROGRAM, SAMPLES, SHARED, Command, needs_shared, run
from tools.bench.grounding import invention, pointing
from tools.bench.open_world import kind_scores, naming_scores
from tools.data.corpus import json_records, read_photos
from tools.data.vocabulary import split_words

pytestmark = pytest.mark.plain_build
NAME = "siglip-transformer"


@pytest.fixture(scope="module")
def model(users_cache):
    pull = subprocess.run([PROGRAM, "-q", "--pull", NAME], env=users_cache, capture_output=True)
    if pull.returncode != 0 and not os.environ.get("CI"):
        pytest.skip(f"{NAME} cannot be pulled: {pull.stderr.decode()}")
    assert pull.returncode == 0, pull.stderr
    cache = users_cache.get("XDG_CACHE_HOME") or Path(users_cache["HOME"], ".cache")
    return Path(cache, f"caption/models/{NAME}.cap")


def open_world(model, name, step):
    lines = list(json_records(SHARED / f"open-world/{name}.jsonl"))[::step]
    paths = [SHARED / "open-world" / line["file_name"] for line in lines]
    return list(zip(lines, Command(model).records(*paths, "--tags"), strict=True))


def test_it_names_what_coco_lacks_in_under_200_megabytes(model):
    rocket, cat = Command(model).records(SAMPLES / "rocket.jpg", CAT, "--tags")
    assert "cat" in cat["caption"] and cat["tags"][0]["tag"] == "cat"
    assert any(tag["tag"].startswith(("rocket", "launch")) for tag in rocket["tags"])
    done = run("/usr/bin/time", "-f", "%M", PROGRAM, "-m", model, CAT, "-j2")
    assert int(done.stderr) * 1024 < 200e6


@needs_shared
def test_naming_tags_and_kinds(model):
    things = naming_scores(open_world(model, "things", 3))
    assert things["naming"] >= 0.74 and things["name_in_five_tags"] >= 0.86
    assert kind_scores(open_world(model, "kinds", 1))["kind"] >= 0.89


@needs_shared
def test_everyday_scenes(model):
    photos = read_photos(SHARED / "corpus/coco-val.jsonl")[::4]
    records = Command(model).records(*(photo.path for photo in photos))
    wanted = {n: [" ".join(split_words(c)) for c in p.captions] for n, p in enumerate(photos)}
    given = {n: [" ".join(split_words(record["caption"]))] for n, record in enumerate(records)}
    assert Cider().compute_score(wanted, given)[0] >= 1.25
    assert pointing(records, photos)["focus_in_box"] >= 0.86
    assert invention(records, photos)["names_absent_object"] <= 0.08


@needs_shared
def test_the_in_box_model_doubts_what_is_no_photo():
    assert kind_scores(open_world("dinov2-transformer", "kinds", 1))["non_photos_doubted"] >= 0.8
    photos = read_photos(SHARED / "corpus/coco-val.jsonl")[::4]
    records = Command("dinov2-transformer").records(*(photo.path for photo in photos))
    assert sum("doubt" in record for record in records) <= 0.1 * len(records)
