import csv
import io
import json
import shutil
from pathlib import Path

import pytest

from tests.helpers import CAT, DEFAULT, ROOT, SAMPLES, Command, read_lines, run

captioner = Command(DEFAULT)
FAINT_TAGS = ("--tags", "--min-tag", 0.05)


def texts(record):
    return [tag["tag"] for tag in record["tags"]]


def test_tags_are_singular_nouns_the_likeliest_first(shipped):
    cat, coffee = shipped.records(CAT, SAMPLES / "coffee.jpg", *FAINT_TAGS)
    assert texts(cat)[0] == "cat" and {"cup", "coffee", "coffee cup"} & set(texts(coffee)[:2])
    for record in (cat, coffee):
        shares = [tag["probability"] for tag in record["tags"]]
        assert shares == sorted(shares, reverse=True) and 0 < shares[-1] <= shares[0] <= 1
        assert not {"a", "close", "laying", "sitting", "small", "white", "cats"} & set(
            texts(record)
        )
    assert "tags" not in shipped.record(CAT)


def test_only_likely_tags_are_shown_unless_others_are_asked_for():
    def tags(*flags):
        return captioner.record(SAMPLES / "coffee.jpg", "--tags", *flags)["tags"]

    every = tags("--min-tag", 0)
    assert tags() == [tag for tag in every if tag["probability"] >= 0.5] != every
    assert tags("--min-tag", 0.2) == [tag for tag in every if tag["probability"] >= 0.2]
    assert "min-tag" in captioner.refusal(CAT, "--tags", "--min-tag", 2, status=2)


def test_two_words_that_name_one_thing_make_one_tag():
    tags = texts(captioner.record(SAMPLES / "coffee.jpg", *FAINT_TAGS, "--prompt", "a coffee"))
    assert "coffee cup" in tags


def test_the_list_of_words_is_sorted_as_its_search_needs():
    lines = (ROOT / "src/base/tag_words.txt").read_bytes().splitlines(keepends=True)
    assert lines == sorted(lines) and all(line.count(b":") == 1 for line in lines)
    assert lines[-1].endswith(b"\n")


def test_every_output_has_the_same_tags():
    shutil.copy(CAT, "cat.jpg")
    record = captioner.record("cat.jpg", "--tags", "--sidecars", "--xmp")
    joined = ", ".join(texts(record))
    assert Path("cat.txt").read_text() == f"{record['caption'][:-1]}, {joined}\n"
    assert json.loads(run("exiftool", "-j", "cat.jpg.xmp").stdout)[0]["Subject"] == "cat" == joined
    assert captioner("cat.jpg", "--tags").stdout == f"{record['caption']}\t{joined}\n"
    table = captioner("cat.jpg", "none.jpg", "--tags", "--format", "csv", status=1).stdout
    assert [row["tags"] for row in csv.DictReader(io.StringIO(table))] == [joined, ""]
    captioner("cat.jpg", "--tags", "-o", "metadata.jsonl")
    assert read_lines("metadata.jsonl")[0]["tags"] == joined
    assert captioner.record("cat.jpg", "--tags", "--language", "de")["tags"] == record["tags"]


@pytest.mark.parametrize("flags", [[], ["--tags"]])
def test_our_tagged_sidecar_follows_the_photo_and_a_persons_is_kept(flags):
    shutil.copy(CAT, "a.jpg")
    captioner("a.jpg", "--sidecars", "--tags", "--resume")
    shutil.copy(SAMPLES / "coffee.jpg", "a.jpg")
    record = captioner.record("a.jpg", "--sidecars", "--resume", *flags)
    parts = [record["caption"][:-1], *texts(record)] if flags else [record["caption"]]
    assert Path("a.txt").read_text() == ", ".join(parts) + "\n"
    edited = f"{', '.join(parts)}, my kitchen\n"
    Path("a.txt").write_text(edited)
    for more in ([], ["--append"]):
        captioner("a.jpg", "--sidecars", *flags, *more)
        assert Path("a.txt").read_text() == edited
