"""Which files beside a photo are its own, and which of them may be changed."""

import json
import os
import shutil
import unicodedata
from pathlib import Path

import pytest

from tests.helpers import add_photos, read_lines
from tests.image.pictures import photo
from tests.report.library import RELEASED, contents, edit, fields_of
from tests.systems import linux_only

SAY, SAID = ("--explain", "a dog on the grass"), "A dog on the grass."
COMPOSED, DECOMPOSED = (unicodedata.normalize(form, "café") for form in ("NFC", "NFD"))


def sidecars():
    return sorted(name for name in contents() if name.lower().endswith((".xmp", ".txt")))


def add_xmp(name, *fields):
    edit("new.xmp", *fields)
    Path("new.xmp").rename(name)


@pytest.mark.parametrize(
    ("stem", "spelt"), [("a", "a"), ("a", "A"), (COMPOSED, DECOMPOSED), (DECOMPOSED, "CAFÉ")]
)
@pytest.mark.parametrize("ending", [".XMP", ".JPG.xmp"])
def test_a_persons_words_are_found_under_any_spelling(cli, stem, spelt, ending):
    add_photos(".", f"{stem}.jpg")
    add_xmp(spelt + ending, "-Description=Mine")
    Path(f"{spelt}.TXT").write_text("mine")
    before = contents()
    assert "2 existing sidecars kept" in cli(".", "--xmp", "--sidecars").stderr
    assert contents() == before


def test_a_sidecar_in_capitals_is_kept_up_copied_from_and_undone(cli):
    add_photos(".", "A.JPG")
    add_xmp("A.XMP", "-Rating=4")
    cli(".", "--xmp", *SAY)
    for name in ("A.XMP", "A.JPG.xmp"):
        assert (fields_of(name)["Rating"], fields_of(name)["Description"]) == (4, SAID)
    cli("A.JPG", "--undo")
    assert sidecars() == ["A.XMP"] and "Description" not in fields_of("A.XMP")


@linux_only("elsewhere one folder cannot hold both names")
def test_photos_whose_names_differ_only_in_case_keep_their_own(cli):
    add_photos(".", "a.jpg", "A.jpg")
    add_xmp("A.xmp", "-Description=Mine")
    Path("A.txt").write_text("mine")
    cli(".", "--xmp", "--sidecars", *SAY)
    assert sidecars() == ["A.txt", "A.xmp", "a.jpg.xmp", "a.txt"]
    assert fields_of("a.jpg.xmp")["Description"] == SAID


LONG_NAME = "Ü" * 30 + "_0123456789_abcdefgh"


@pytest.mark.parametrize(
    ("name", "exported"),
    [
        ("a.jpg", "a.jpg.json"),
        ("a.jpg", "a.jpg.supplemental-metadata.json"),
        ("a.jpg", "a.supplemental-metadata.json"),
        ("a(2).jpg", "a.jpg.supplemental-metadata(2).json"),
        ("a(2).jpg", "a(2).jpg.json"),
        ("a-edited.jpg", "a.jpg.supplemental-metadata.json"),
        ("PXL_20240102_030405678.NIGHT.jpg", "PXL_20240102_030405678.NIGHT.jpg.supplemental-.json"),
        (f"{LONG_NAME}.jpg", f"{LONG_NAME[:46]}.json"),
    ],
)
def test_a_description_from_google_takeout_is_a_persons(cli, name, exported):
    add_photos(".", name)
    Path(exported).write_text(json.dumps({"title": name, "description": ""}))
    cli(".", "--xmp", *SAY)
    assert fields_of(f"{name}.xmp")["Description"] == SAID
    text = json.dumps({"title": name, "description": "Größe & <b>"})
    Path(exported).write_text(text, "utf-8-sig")
    cli(".", "--xmp", *SAY)
    assert fields_of(f"{name}.xmp")["Description"] == "Größe & <b>"


def test_a_broken_takeout_file_is_named_and_other_json_is_passed_over(cli):
    add_photos(".", "a.jpg", "b.jpg")
    Path("a.jpg.json").write_text('{"title": "a.jpg", "description": "Mine",}')
    Path("b.json").write_text('{"boxes": [1, 2,]}')
    assert "a.jpg: is left alone: its Google Takeout" in cli(".", "--xmp", status=1).stderr
    assert sidecars() == ["b.jpg.xmp"]


def test_a_videos_sidecar_is_not_the_photos(cli):
    add_photos(".", "a.jpg")
    add_xmp("a.xmp", "-SidecarForExtension=MOV", "-Rating=1")
    theirs = Path("a.xmp").read_bytes()
    for has_released in (False, True):
        for path in (RELEASED / "live").iterdir() if has_released else []:
            shutil.copyfile(path, path.name)
        cli(".", "--xmp", *SAY)
        assert has_released or Path("a.xmp").read_bytes() == theirs
        assert not {"Rating", "SidecarForExtension"} & set(fields_of("a.jpg.xmp"))
        assert {"Rating", "Description", "Subject"} & set(fields_of("a.xmp")) == {"Rating"}


def test_a_shared_short_name_is_written_for_the_picture_that_it_names(cli):
    add_photos(".", "a.jpg")
    photo().save("a.dng", "TIFF")
    add_xmp("a.xmp", "-Rating=4")
    for extension, owner, other in ((None, "a.jpg", "a.dng"), ("DNG", "a.dng", "a.jpg")):
        edit("a.xmp", f"-SidecarForExtension={extension or ''}")
        cli(owner, "--xmp", *SAY)
        cli(other, "--xmp", "--explain", "a dog")
        assert fields_of("a.xmp")["Description"] == SAID
        assert fields_of(f"{other}.xmp")["Rating"] == 4
        cli(".", "--undo")


def test_a_sidecar_beside_the_photo_is_a_source_for_one_in_another_folder(cli):
    add_photos("p", "a.jpg", "b.jpg")
    add_xmp("p/a.xmp", "-Rating=4")
    add_xmp("p/b.jpg.xmp", "-Description=Mine")
    before = contents("p")
    cli("p", "--xmp", "--sidecar-dir", "out", *SAY)
    assert contents("p") == before and list(contents("out")) == ["a.jpg.xmp"]
    assert fields_of("out/a.jpg.xmp")["Rating"] == 4
    cli("p", "--undo", "--sidecar-dir", "out")
    assert contents("p") == before and contents("out") == {}


@pytest.mark.parametrize("named", [".", "a.jpg", "a.jpg.xmp"])
def test_undo_finds_a_sidecar_whose_photo_is_gone(cli, named):
    add_photos(".", "a.jpg")
    cli(".", "--xmp")
    Path("a.jpg").unlink()
    assert "1 sidecars undone" in cli(named, "--undo").stderr and sidecars() == []
    cli(named, "--undo", status=1)


def test_a_read_only_sidecar_is_left_alone(cli):
    add_photos(".", "a.jpg")
    cli(".", "--xmp", "--sidecars")
    for name in sidecars():
        os.chmod(name, 0o444)
    before = contents()
    assert cli(".", "--xmp", "--sidecars", "--overwrite", *SAY).stderr.count("read-only") == 2
    assert "read-only" in cli(".", "--undo", status=1).stderr
    assert contents() == before


@linux_only("Python reaches extended attributes only on Linux")
def test_a_sidecar_keeps_its_extended_attributes(cli):
    add_photos(".", "a.jpg")
    cli(".", "--xmp")
    try:
        os.setxattr("a.jpg.xmp", "user.xdg.comment", b"mine")
    except OSError:
        pytest.skip("this file system has no extended attributes")
    cli(".", "--xmp", *SAY)
    assert fields_of("a.jpg.xmp")["Description"] == SAID
    assert os.getxattr("a.jpg.xmp", "user.xdg.comment") == b"mine"


def test_a_trainers_masks_are_no_photos_unless_they_are_named(cli):
    add_photos(".", "a.jpg", "a-masklabel.png", "a-condlabel.png")
    cli(".", "--sidecars")
    assert sidecars() == ["a.txt"] and cli.record("a-masklabel.png")["caption"]


@pytest.mark.parametrize(("doubt", "is_written"), [("unfamiliar", True), ("mismatch", False)])
def test_sidecars_hold_back_every_doubt_but_one(cli, doubt, is_written):
    add_photos(".", "a.jpg")
    cli("a.jpg", "-o", "c.json")
    journal = Path(".c.json.resume")
    assert len(read_lines(journal)) > 1
    journal.write_text(journal.read_text().replace('"words":', f'"doubt":"{doubt}","words":'))
    cli("a.jpg", "-o", "c.json", "--resume", "--sidecars", "--xmp")
    assert json.loads(Path("c.json").read_text())[0]["doubt"] == doubt
    assert sidecars() == ["a.jpg.xmp", "a.txt"] * is_written
