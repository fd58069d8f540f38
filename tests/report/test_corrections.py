"""A corrected caption or tag is the person's own, and no later run overwrites it."""

import json
import os
import shutil
from pathlib import Path

import pytest

from tests.helpers import BUILD, CAT, DEFAULT, Command, run
from tests.report.library import MANY_TAGS, SAID, SAY, contents, edit, fields_of, in_immich

captioner = Command(DEFAULT)
OTHERWISE = (*MANY_TAGS, "--explain", "a dog on a couch")


@pytest.fixture(autouse=True)
def cat(in_empty_folder):
    shutil.copyfile(CAT, "a.jpg")


def words(photo="a.jpg", **correction):
    request = [json.dumps(correction)] if correction else []
    return json.loads(run(BUILD / "tests/report/correct", photo, *request).stdout)


def refusal(**correction):
    return run(BUILD / "tests/report/correct", "a.jpg", json.dumps(correction), status=1).stderr


def test_words_are_read_from_the_source_that_wins():
    assert words() == [None, [], [], False]
    edit("a.jpg", "-IPTC:Keywords=Home", "-EXIF:ImageDescription=OLYMPUS DIGITAL CAMERA")
    assert words() == [None, ["Home"], [], False]
    captioner("a.jpg", "--xmp", *SAY)
    assert words() == [SAID, in_immich("a.jpg")["tags"], [], False] and "cat" in words()[1]
    edit("a.jpg", "-EXIF:ImageDescription=In the photo")
    assert words()[::3] == ["In the photo", True]
    edit("a.xmp", "-Description=In a sidecar")
    assert words()[0] == "In a sidecar"
    Path("A.TXT").write_text("\ufeffIn a text\r\n")
    assert words()[0] == "In a text"


@pytest.mark.parametrize("earlier", [[], ["--xmp"], ["--xmp-short"], ["--sidecars"]])
@pytest.mark.parametrize("text", ["Tom <b>& Zoë", SAID, ""])
def test_a_description_outlives_later_runs(earlier, text):
    edit("a.jpg", "-XMP:Rating=4", "-EXIF:ImageDescription=OLYMPUS DIGITAL CAMERA")
    captioner("a.jpg", *earlier, *SAY)
    assert words(description=text)[0] == text
    for wording in (SAY, OTHERWISE):
        captioner("a.jpg", *(earlier or ["--xmp"]), *wording)
        assert words()[0] == text
    captioner("a.jpg", "--sidecars", *OTHERWISE)
    assert words()[0] == text
    if earlier != ["--sidecars"]:
        shown = in_immich("a.jpg")
        assert (shown["description"] or "", shown["Rating"]) == (text, 4)
    captioner("a.jpg", "--undo")
    assert (words()[0] or "") == text


@pytest.mark.parametrize("text", ["Tom", ""])
def test_the_photos_own_description_can_be_corrected(text):
    edit("a.jpg", "-EXIF:ImageDescription=Tim")
    words(description=text)
    captioner("a.jpg", "--xmp", *SAY)
    assert words()[0] == (in_immich("a.jpg")["description"] or "") == text


@pytest.mark.parametrize("has_run", [False, True])
def test_keywords_outlive_later_runs(has_run):
    edit("a.jpg", "-HierarchicalSubject=Pets|Tom", "-HierarchicalSubject=Home", "-Subject=Tom")
    if has_run:
        captioner("a.jpg", "--xmp", *SAY)
    kept = words(keywords=["bed", "Places/Rome"], removed=["cat", "Pets/Tom"])[1]
    assert {"bed", "Places/Rome", "Home"} <= set(kept)
    for wording in (SAY, OTHERWISE):
        assert captioner.record("a.jpg", "--xmp", *wording)["caption"] == words()[0]
        assert sorted(words()[2]) == ["Pets/Tom", "cat"]
        fields = fields_of("a.jpg.xmp")
        lists = [*fields["TagsList"], *fields["Subject"], *fields["HierarchicalSubject"]]
        assert not {"cat", "Tom", "Pets/Tom", "Pets|Tom"} & set(lists)
        assert lists.count("bed") == 3 and {"Rome", "Places|Rome"} <= set(lists)
    captioner("a.jpg", "--undo")
    assert sorted(words()[1]) == ["Home", "Places/Rome", "bed"]


def test_a_correction_goes_to_each_kind_of_sidecar_that_is_there():
    words(description="Tom", prefers_text=True)
    assert list(contents().keys() - {"a.jpg"}) == ["a.txt"]
    captioner("a.jpg", "--xmp", *SAY)
    words(description="Tim")
    assert Path("a.txt").read_text() == "Tim\n" and in_immich("a.jpg")["description"] == "Tim"


@pytest.mark.parametrize("earlier", [[], ["--xmp", "--sidecars"]])
def test_a_correction_can_be_taken_back(earlier):
    captioner("a.jpg", *earlier)
    before = contents()
    words(description="Tom", keywords=["Home"], reverts=True)
    assert contents() == before


def test_a_correction_that_cannot_be_stored_whole_changes_nothing():
    captioner("a.jpg", "--xmp", "--sidecars")
    assert "changed in the meantime" in refusal(description="Tim", twice=True)
    os.chmod("a.jpg.xmp", 0o444)
    before = contents()
    assert "a.jpg.xmp is read-only" in refusal(description="Tom")
    assert contents() == before
    shutil.copyfile(CAT, "a.png")
    assert "a.txt also stands for another picture" in refusal(description="Tom")
