import json
from pathlib import Path

import pytest

from tests.helpers import add_photos, run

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
    assert [str(path) for path in Path("p").rglob("*.txt")] == ["p/sub/b.c.txt"]
    assert len(list(Path("p").rglob("*.xmp"))) == 3


def test_doubtful_captions_are_held_back(cli):
    doubtful, sure = sorted(cli.records("p"), key=lambda record: record["confidence"])
    flags = ("--sidecars", "--xmp", "--min-confidence", sure["confidence"], "-o", "metadata.jsonl")
    assert "1 held back" in cli("p", *flags).stderr
    assert list(Path("p").rglob("*.txt")) == [Path(sure["file"]).with_suffix(".txt")]
    assert list(Path("p").rglob("*.xmp")) == [Path(sure["file"] + ".xmp")]
    assert doubtful["file"] not in Path("metadata.jsonl").read_text()


def test_exiftool_reads_the_description_and_keywords(cli):
    record = cli.records("p", "--xmp", "--tags", "--explain", "a dog and a dog on the café table")[
        0
    ]
    found = tags("p/a.jpg.xmp")
    assert found["Description"] == "A dog and a dog on the café table."
    assert found["Subject"] == [tag["tag"] for tag in record["tags"]] != []
