"""A journal that was copied along with its photos, perhaps from another system."""

import json
import os
import shutil
from pathlib import Path

import pytest

from tests.helpers import add_photos, read_lines

MOMENT = 1_700_000_000_123_456_700


@pytest.mark.parametrize(
    ("copied", "is_same"),
    [(MOMENT - 56_700, True), (MOMENT - 123_456_700, True), (MOMENT + 100, False)],
    ids=["fewer digits", "whole seconds", "later"],
)
def test_a_time_that_a_copy_cut_short_is_no_change(cli, copied, is_same):
    add_photos("p", "a.jpg")
    os.utime("p/a.jpg", ns=(MOMENT, MOMENT))
    cli("p", "-o", "out.jsonl")
    os.utime("p/a.jpg", ns=(copied, copied))
    assert ("1 already done" in cli("p", "-o", "out.jsonl", "--resume").stderr) == is_same


@pytest.mark.parametrize("former", ["Q:/Users/Zoë", "//nas/photos/zoë", "/home/zoë"])
def test_absolute_paths_from_elsewhere_are_found_again(cli, former):
    add_photos("p", "a.jpg", "in/b.jpg")
    cli(Path("p").absolute(), "-o", "out.jsonl")
    journal = Path(".out.jsonl.resume")
    here = json.dumps(Path.cwd().as_posix(), ensure_ascii=False).strip('"')
    assert here.encode() in journal.read_bytes()
    journal.write_bytes(journal.read_bytes().replace(here.encode(), former.encode()))
    shutil.copy("p/a.jpg", "p/new.jpg")
    count = cli("p", "-o", "out.jsonl", "--resume").stderr
    assert "1 captioned" in count and "2 already done" in count
    assert [row["file"] for row in read_lines("out.jsonl")] == [
        "p/a.jpg",
        "p/in/b.jpg",
        "p/new.jpg",
    ]
