import json
import shutil
from pathlib import Path

import pytest

from tests.helpers import CAT, DEFAULT, Command, add_photos, run
from tests.report import library

SAY = ("--explain", "a dog on the grass")


@pytest.fixture(autouse=True)
def photos(in_empty_folder):
    add_photos("p", "a.jpg", "sub/b.c.png")


def tags(path):
    (found,) = json.loads(run("exiftool", "-j", "-validate", "-warning", "-XMP:all", path).stdout)
    assert found["Validate"] == "OK"
    return found


def test_text_sidecars_and_their_styles(cli):
    cli("p", "--sidecars", *SAY)
    assert (
        Path("p/a.txt").read_text() == Path("p/sub/b.c.txt").read_text() == "A dog on the grass.\n"
    )
    cli("p", "--sidecar-ext", ".caption", "--sidecar-dir", "out", "--prefix", "ohwx", "--raw", *SAY)
    assert Path("out/sub/b.c.caption").read_text() == "ohwx, a dog on the grass\n"


def test_a_persons_text_is_replaced_only_when_asked(cli):
    Path("p/a.txt").write_text("mine")
    Path("p/sub/b.c.txt").write_bytes(b"\xef\xbb\xbf \r\n")
    assert "1 existing sidecars kept" in cli("p", "--sidecars", *SAY).stderr
    assert Path("p/a.txt").read_text() == "mine"
    assert Path("p/sub/b.c.txt").read_text() == "A dog on the grass.\n"
    cli("p", "--sidecars", "--overwrite", *SAY)
    assert Path("p/a.txt").read_text() == "A dog on the grass.\n"


def test_appending_happens_once(cli):
    Path("p/a.txt").write_bytes(b"\xef\xbb\xbf1girl, hat\r\n")
    for _ in range(2):
        cli("p", "--sidecars", "--append", "--raw", "--prefix", "ohwx", *SAY)
        assert Path("p/a.txt").read_text() == "ohwx, 1girl, hat, a dog on the grass\n"
        assert Path("p/sub/b.c.txt").read_text() == "ohwx, a dog on the grass\n"
    Path("p/a.txt").write_text("mine", encoding="utf-16-be")
    assert "UTF-16" in cli("p", "--sidecars", "--append", status=1).stderr
    cli("p", "--sidecars")
    assert Path("p/a.txt").read_text(encoding="utf-16-be") == "mine"


def test_a_clash_fails_only_that_pair_and_a_bad_photo_gets_nothing(cli):
    add_photos("p", "a.png")
    Path("p/broken.jpg").touch()
    assert cli("p", "--sidecars", "--xmp", status=1).stderr.count("gets no sidecar") == 2
    assert [path.as_posix() for path in Path("p").rglob("*.txt")] == ["p/sub/b.c.txt"]
    assert len(list(Path("p").rglob("*.xmp"))) == 3


def test_doubtful_captions_are_held_back(cli):
    doubtful, sure = sorted(cli.records("p"), key=lambda record: record["confidence"])
    flags = ("--sidecars", "--xmp", "--min-confidence", sure["confidence"], "-o", "metadata.jsonl")
    assert "1 held back" in cli("p", *flags).stderr
    assert list(Path("p").rglob("*.txt")) == [Path(sure["file"]).with_suffix(".txt")]
    assert list(Path("p").rglob("*.xmp")) == [Path(sure["file"] + ".xmp")]
    assert doubtful["file"] not in Path("metadata.jsonl").read_text()


def test_exiftool_reads_the_description_and_keywords(cli):
    flags = ("--xmp", "--tags", "--min-tag", 0, "--explain", "a dog and a dog on the café table")
    record = cli.records("p", *flags)[0]
    found = tags("p/a.jpg.xmp")
    assert found["Description"] == "A dog and a dog on the café table."
    assert found["Subject"] == [tag["tag"] for tag in record["tags"]] != []


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_appending_goes_to_the_first_of_several_lines(cli, ending):
    Path("p/a.txt").write_text("\nohwx, indoors \n\nohwx, portrait\n", newline=ending)
    for _ in range(2):
        cli("p", "--sidecars", "--append", *SAY)
        wanted = "ohwx, indoors, A dog on the grass.\n\nohwx, portrait\n".replace("\n", ending)
        assert Path("p/a.txt").read_bytes() == wanted.encode()


def test_a_caption_and_its_tags_make_one_clean_list():
    captioner, flags = Command(DEFAULT), ("--sidecars", "--tags", *library.SAY)
    shutil.copyfile(CAT, "a.jpg")
    tags = [tag["tag"] for tag in captioner.record("a.jpg", *flags)["tags"]]
    clean = ", ".join(["A cat on a bed", *tags]) + "\n"
    assert Path("a.txt").read_text() == clean
    Path("a.txt").write_text(", ".join(["A cat on a bed.", *tags]) + "\n")  # as e2d3e5e wrote it
    captioner("a.jpg", *flags)
    assert Path("a.txt").read_text() == clean
    Path("a.txt").write_text(f"{tags[0].upper()}, indoors")
    for _ in range(2):
        captioner("a.jpg", *flags, "--append")
        entries = Path("a.txt").read_text().strip().split(", ")
        assert entries == [tags[0].upper(), "indoors", "A cat on a bed", *tags[1:]]


@pytest.mark.parametrize("is_released", [False, True])
def test_a_tagged_text_follows_its_photo_whatever_tags_were_shown(is_released):
    captioner, flags = Command(DEFAULT), ("--sidecars", "--tags", "--resume")
    shutil.copyfile(CAT, "a.jpg")
    record = captioner.record("a.jpg", *flags, "--min-tag", 0.05 if is_released else 0.02)
    if is_released:  # it kept the full stop, and noted no threshold
        (journal,) = Path().glob(".*.resume")
        journal.write_text(journal.read_text().replace('"min_tag"', '"unheard"'))
        entries = [record["caption"], *(tag["tag"] for tag in record["tags"])]
        Path("a.txt").write_text(", ".join(entries) + "\n")
    shutil.copyfile(CAT.with_name("coffee.jpg"), "a.jpg")
    captioner("a.jpg", *flags)
    assert "coffee" in Path("a.txt").read_text()
