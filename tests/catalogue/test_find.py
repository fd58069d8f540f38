"""What caption-find finds, in which order, and how it prints that."""

import json
import math
import os
import shutil
import time
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.catalogue.finding import (
    EVERYTHING,
    MODEL,
    NAMES,
    QUERY,
    WORDLESS,
    install_model,
    install_strict_model,
)
from tests.helpers import Command, add_photos, picture, run
from tests.systems import LINUX, nameable, needs_byte_arguments, needs_links
from tests.tiny.siglip2 import MATCH


def log_odds(probability):
    return math.log(probability / (1 - probability))


def test_scores_are_those_of_the_float_vectors_that_check_captions(find):
    for name in NAMES:
        Path("p", name).with_suffix(".txt").write_text(WORDLESS)
    checked = Command(MODEL).records("p", "--check")
    for name in Path("p").glob("*.txt"):
        name.unlink()
    found = find.all()
    assert len(found) == len(checked) == len(NAMES)
    for record in checked:
        logit = (log_odds(record["match"]) - MATCH["shift"]) / MATCH["gain"]
        expected = QUERY["gain"] * logit + QUERY["shift"]
        assert log_odds(found[record["file"]]["score"]) == pytest.approx(expected, abs=0.03)
    scores = [record["score"] for record in found.values()]
    assert scores == sorted(scores, reverse=True) and len(set(scores)) == len(NAMES)
    captions = {record["file"]: record["caption"] for record in Command(MODEL).records("p")}
    assert {path: record["caption"] for path, record in found.items()} == captions


def test_every_form_of_output_has_one_order(find):
    order = list(find.all())
    assert find.paths(WORDLESS, "p", *EVERYTHING) == order
    assert find(WORDLESS, "p", "--min-score", 0, "--limit", 2, "-0").stdout.split("\0") == [
        *order[:2],
        "",
    ]
    least = find.all()[order[2]]["score"] - 1e-4
    assert find.paths(WORDLESS, "p", "--min-score", least) == order[:3]


def test_the_best_few_of_thousands_are_those_of_the_whole_order(find):
    for copy in range(2200):
        os.link(f"p/{copy % 6}.png", f"p/copy{copy}.png")
    order = list(find.all())
    assert len(order) == 2206
    assert find.paths(WORDLESS, "p", "--min-score", 0, "--limit", 400) == order[:400]


def test_it_says_when_nothing_matches_well(find, published):
    install_strict_model(published)
    closest = next(iter(find.all()))
    assert f"nothing matches well; the closest is {closest}" in find.refusal(
        WORDLESS, "p", status=1
    )
    assert find.records(WORDLESS, "p", status=1) == []
    assert find(WORDLESS, "p", "-q", status=1).stderr == ""


def test_only_the_named_folders_are_searched(find):
    add_photos(".", "p/in/a.png", "p0/b.png", "p-2/c.png", "p/in side/d.png")
    assert len(find.all(".")) == 10
    assert set(find.all("p/in")) == {"p/in/a.png"}
    assert len(find.all("p/")) == len(find.all("p", "p/in", "p")) == 8
    assert set(find.all("p0", "p/1.png")) == {"p0/b.png", "p/1.png"}


@needs_links
def test_a_link_to_an_indexed_folder_needs_no_scan(find):
    add_photos(".", "p0/b.png")
    find.all(".")
    Path("link").symlink_to("p0")
    assert set(find.all("link", "--no-rescan")) == {"link/b.png"}


def test_any_name_comes_out_as_it_is(find):
    names = nameable("q/a\nb.png", "q/back\\slash.png", "q/\udcff.png", "q/\"'%*.png", "q/'%猫.png")
    add_photos(".", *names)
    assert sorted(find(WORDLESS, "q", *EVERYTHING, "-0").stdout.split("\0")[:-1]) == sorted(names)
    assert set(find.paths(WORDLESS, "q", *EVERYTHING)) == {
        own.replace("\n", "\\n") for own in names
    }
    if LINUX:
        assert find.all("q")["q/\ufffd.png"]["file_hex"] == b"q/\xff.png".hex()


def test_like_ranks_a_copy_first_and_leaves_out_the_example(find, published):
    shutil.copy("p/3.png", "outside.png")
    best, *others = find.records("--like", "outside.png", "p", *EVERYTHING)
    assert best["file"] == "p/3.png" and best["score"] == pytest.approx(1, abs=0.01)
    assert find.records("--like", "p/3.png", "p", *EVERYTHING) == others
    install_model(published, alike=0.75)
    stricter = find.records("--like", "p/3.png", "p", *EVERYTHING)[0]["score"]
    assert 1 - stricter == pytest.approx(2 * (1 - others[0]["score"]), abs=1e-3)


@pytest.mark.parametrize(
    ("written", "wanted", "unwanted"),
    [
        ("Biscuit and two zebras", ["photos of the ZEBRA", "biscuit"], ["zeb", "the", "zebra yak"]),
        ("Oma carrying Zoë", ["zoe", unicodedata.normalize("NFD", "Zoë")], ["car"]),
        ("東京タワーの夜景", ["東京", "夜景"], ["京都"]),
        ('Invoice No4711: "NEAR" OR *', ["4711", '"near" OR (invoice*'], ["471", "*", '"']),
    ],
)
def test_a_persons_words_are_found_and_shown(find, published, written, wanted, unwanted):
    install_strict_model(published)
    find.all()
    Path("p/4.txt").write_text(written)
    for query in wanted:
        record = find.record(query, "p")
        assert (record["file"], record["caption"]) == ("p/4.png", written)
    for query in unwanted:
        assert find.records(query, "p", status=1) == []
    Path("p/4.txt").unlink()
    assert find.records(wanted[0], "p", status=1) == []


def test_words_of_names_keywords_and_the_models_captions_are_found(find, published):
    install_strict_model(published)
    add_photos("p", "Italy 2019/IMG_2034.png")
    run("exiftool", "-q", "-o", "p/2.png.xmp", "-XMP-dc:Subject=Grandma", "p/2.png")
    for query in ("img 2034", "IMG2034", "italy"):
        assert find.paths(query, "p") == ["p/Italy 2019/IMG_2034.png"]
    assert find.paths("grandma", "p") == ["p/2.png"]
    caption = find.all()["p/1.png"]["caption"]
    assert "p/1.png" in find.paths(caption, "p")
    Path("p/1.txt").write_text("Something else")
    Path("p/5.txt").write_text(caption)
    assert "p/1.png" not in find.paths(caption, "p")


def test_dates_are_those_of_taking_or_else_of_the_file(find):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9003] = "1987:06:30 23:59:59"
    exif[0x0132] = "2024:01:01 00:00:00"  # when it was last edited
    picture(1).save("p/scan.jpg", exif=exif)
    run("exiftool", "-q", "-overwrite_original", "-XMP:DateCreated=2001:02:03 04:05", "p/0.png")
    os.utime("p/1.png", (0, time.mktime((2005, 5, 5, 12, 0, 0, 0, 0, -1))))
    assert {path: record["taken"] for path, record in find.all("p", "--before", 2010).items()} == {
        "p/scan.jpg": "1987-06-30T23:59:59",
        "p/0.png": "2001-02-03T04:05:00",
        "p/1.png": "2005-05-05T12:00:00",
    }
    assert set(find.all("p", "--after", "1987-06-30", "--before", "1987-07")) == {"p/scan.jpg"}
    assert set(find.all("p", "--after", "1987-07", "--before", "2005-05-05")) == {"p/0.png"}
    assert "between those dates" in find.refusal("a", "p", "--before", "1987-06-30", status=1)


def test_heatmaps_show_each_result_and_are_not_indexed(find):
    flags = ("p", "--min-score", 0, "--limit", 2, "--heatmaps", "p/why", "--heatmap-size", 96)
    maps = []
    for query in ("a dog", "the table"):
        records = find.records(query, *flags)
        names = [f"p/why/0{i + 1}-{Path(own['file']).name}.png" for i, own in enumerate(records)]
        assert [own["heatmap"] for own in records] == names and len(names) == 2
        assert Image.open(names[0]).size == (96, 72)
        find(query, "p/0.png", "--min-score", 0, "--heatmaps", "one")
        maps.append(np.array(Image.open("one/01-0.png.png")))
    assert not np.array_equal(*maps)
    assert len(find.all("p", "--heatmaps", "p/why")) == len(NAMES)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["p"], "a query and a folder"),
        ([" ", "p"], "empty"),
        pytest.param(["caf\udce9", "p"], "not UTF-8", marks=needs_byte_arguments),
        (["a" * 20000, "p"], "at most"),
        (["a", "missing"], "missing: No such file"),
        (["a", "p", "--after", "last year"], "needs a date"),
        (["a", "p", "--before", "2024-13"], "needs a date"),
        (["a", "p", "--min-score", "2"], "from 0 to 1"),
        (["a", "p", "--json", "-0"], "either"),
        (["--like", "missing.png", "p"], "missing.png: No such file"),
        (["--like", "p/0.png", "p", "--heatmaps", "h"], "query in words"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_indexed(find, arguments, cause):
    assert cause in find.refusal(*arguments, status=2)
    assert not Path("cache").exists()


def test_with_no_text_tower_it_says_what_to_pull(find, tiny):
    assert json.loads(find("a", "p", "-m", tiny.int8, *EVERYTHING, "--json").stdout)
    shutil.rmtree("models")
    assert f"--pull {MODEL}" in find.refusal("a", "p", "-m", tiny.int8, status=2)
