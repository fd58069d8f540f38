"""A model with a text tower checks every model's captions, and those that photos already have."""

import csv
import json
import math
from pathlib import Path
from statistics import median

import pytest

from tests.helpers import PROGRAM, Command, run
from tests.report.library import edit
from tests.tiny.siglip2 import MATCH

CHECKER = Command("siglip2-transformer")


def matches(records):
    return [record["match"] for record in records]


def test_with_no_text_tower_there_is_no_match(install, cli):
    assert "match" not in cli.record("p/0.png")
    assert "--pull siglip2-transformer" in cli.refusal("p", "--check", status=2)


def test_a_text_has_one_match_whoever_wrote_it(install, cli):
    install()
    for photo in ("p/0.png", "p/1.png"):
        other = cli.record(photo)
        assert CHECKER.record(photo, "--explain", other["caption"])["match"] == other["match"]
    assert len(set(matches(CHECKER.records("p", "--explain", "a dog runs")))) == 6
    assert matches(CHECKER.records("p", "-j", 1)) == matches(CHECKER.records("p", "-j", 3))


def test_a_region_is_checked_by_itself(install, cli):
    install()
    flags = ("p/0.png", "--explain", "a dog", "--region", "0,0,0.5,0.5")
    part = CHECKER.record(*flags)["match"]
    assert part == cli.record(*flags)["match"] != CHECKER.record(*flags[:3])["match"]


def test_the_models_own_numbers_turn_a_logit_into_a_match(install):
    install()
    before = CHECKER.record("p/0.png")["match"]
    install(gain=2 * MATCH["gain"], shift=2 * MATCH["shift"])
    odds = math.log(before / (1 - before))
    assert CHECKER.record("p/0.png")["match"] == pytest.approx(1 / (1 + math.exp(-2 * odds)), 0.01)


def test_low_effort_runs_no_second_model(install, cli):
    install()
    assert "match" not in cli.record("p/0.png", "--effort", "low")
    assert CHECKER.record("p/0.png", "--effort", "low") == CHECKER.record("p/0.png")


def test_a_low_match_is_doubted_and_kept_out_of_sidecars(install):
    install()
    middle = median(matches(CHECKER.records("p")))
    install(mismatch=middle)
    for record in CHECKER.records("p", "--sidecars"):
        assert record.get("doubt") == ("mismatch" if record["match"] < middle else None)
        assert Path(record["file"]).with_suffix(".txt").exists() == (record["match"] > middle)
    told = CHECKER("p").stderr
    assert told.count("does not seem to match") == 3 and "3 mismatched" in told


def test_a_translation_keeps_its_captions_match(install, cli):
    install()
    assert cli.record("p/0.png", "--language", "de")["match"] == cli.record("p/0.png")["match"]


def test_existing_captions_are_listed_worst_first(install):
    install(mismatch=1)
    written = {record["file"]: record for record in CHECKER.records("p")}
    del written["p/5.png"]
    for path, record in written.items():
        Path(path).with_suffix(".txt").write_text(f"\ufeff{record['caption']}\r\n")
    files = sorted(Path("p").iterdir())
    done = run(PROGRAM, "p", "--check", "--json")
    listed = json.loads(done.stdout)
    keys = ("file", "caption", "match", "doubt")
    expected = sorted(written.values(), key=lambda record: record["match"])
    assert listed == [{key: record[key] for key in keys} for record in expected]
    assert "5 captions checked, 5 of them mismatched; 1 photos have none" in done.stderr
    first = run(PROGRAM, "p", "--check").stdout.splitlines()[0].split("\t")
    assert first == [f"{listed[0]['match']:.2f}", listed[0]["file"], listed[0]["caption"]]
    assert sorted(Path("p").iterdir()) == files


def test_a_bad_photo_does_not_stop_the_audit_and_no_caption_costs_no_output(install):
    install()
    Path("old.json").write_text("kept")
    run(PROGRAM, "p", "--check", "-o", "old.json", status=1)
    assert Path("old.json").read_text() == "kept"
    Path("p/0.png").write_text("no picture")
    Path("p/0.txt").write_text("a dog")
    Path("p/1.txt").write_text("a\tcat\nruns " * 500)
    good, bad = json.loads(run(PROGRAM, "p", "--check", "--json", status=1).stdout)
    assert (good["file"], bad["file"]) == ("p/1.png", "p/0.png") and "error" in bad
    assert len(run(PROGRAM, "p/1.png", "--check").stdout.splitlines()) == 1


def test_the_audit_reads_every_source_and_gives_the_same_on_any_threads(install):
    install()
    edit("p/0.png", "-XMP:Description=in the photo")
    edit("p/1.png.xmp", "-Description==in a sidecar")
    Path("p/2.png.json").write_text('{"title": "2.png", "description": "from Takeout"}')
    Path("texts").mkdir()
    Path("texts/3.caption").write_text("in another folder")
    flags = ("p", "--check", "--sidecar-dir", "texts", "--sidecar-ext", "caption")
    run(PROGRAM, *flags, "-o", "one.csv", "-j", 1)
    run(PROGRAM, *flags, "-o", "three.csv", "-j", 3)
    assert Path("one.csv").read_bytes() == Path("three.csv").read_bytes()
    rows = list(csv.DictReader(Path("one.csv").read_text().splitlines()))
    texts = {"in the photo", "'=in a sidecar", "from Takeout", "in another folder"}
    assert {row["caption"] for row in rows} == texts
    assert [float(row["match"]) for row in rows] == matches(CHECKER.records(*flags))


def test_the_audit_names_a_missing_photo_and_a_sidecar_that_it_cannot_read(install):
    install()
    Path("p/0.txt").write_text("a dog", "utf-16")
    told = CHECKER("p/0.png", "none.png", "--check", status=1).stderr
    assert "0.txt is UTF-16" in told and "none.png: No such file" in told


@pytest.mark.parametrize(
    "flags",
    """--undo,--xmp,--sidecars,--html o,--heatmaps o,--features,--resume -o o.json,--dry-run,-,
    --language de,--prompt a,--top 2,--tags,--format coco""".split(","),
)
def test_the_audit_refuses_what_it_would_ignore(cli, flags):
    assert "--check" in cli.refusal("p", "--check", *flags.split(), status=2)


def test_the_text_tower_weighs_every_models_tags(install, cli):
    def tags(command):
        return [record["tags"] for record in command.records("p", "--tags", "--min-tag", 0)]

    unchecked = tags(cli)
    install(tag_shift=-50)
    doubting = tags(CHECKER)
    assert tags(cli) != unchecked
    install(tag_shift=50)
    assert all(own[0]["probability"] == 1 for own in tags(CHECKER)) and tags(CHECKER) != doubting
