import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.helpers import CAT, PROGRAM, ROOT, SAMPLES, add_photos, run
from tests.systems import WINDOWS, needs_byte_arguments, needs_pty


def test_one_photo_gives_its_caption_and_nothing_else(cli):
    done = cli(CAT)
    assert (done.stdout, done.stderr) == (cli.record(CAT)["caption"] + "\n", "")


def test_a_record_has_the_documented_fields(cli):
    record = cli.record(CAT)
    assert list(record) == ["file", "caption", "model", "confidence", "words"]
    assert list(record["words"][0]) == ["word", "probability", "focus"]
    assert not re.search(r"\d{9}", cli(CAT.name, "--json", "--attention", cwd=SAMPLES).stdout)


def test_a_photo_can_come_from_stdin(cli):
    assert cli("-", "--heatmaps", "out", input=CAT.read_bytes()).stdout == cli(CAT).stdout
    assert "empty" in cli.refusal("-", status=1, input=b"")


def test_top_lists_distinct_captions_best_first(cli):
    lines = cli(CAT, "--top", 5).stdout.splitlines()
    assert len(set(lines)) == 5 and lines[0] + "\n" == cli(CAT, "-b", 5).stdout


def test_a_bad_photo_gets_one_line(cli):
    Path("empty.jpg").touch()
    Path("text.jpg").write_text("hello")
    Path("cut.jpg").write_bytes(CAT.read_bytes()[:9000])
    with Path("vast.jpg").open("wb") as file:
        file.write(CAT.read_bytes())
        file.truncate(2 << 30)
    causes = {
        "missing": "No such file",
        "empty": "empty",
        "text": "not an image",
        "cut": "ends early",
    }
    if not WINDOWS:
        os.mkfifo("pipe.jpg")
        causes["pipe"] = "not a regular file"
    for name, cause in {**causes, "vast": "limit of 1 GiB"}.items():
        assert re.match(f"caption: {name}.jpg: .*{cause}", cli.refusal(f"{name}.jpg", status=1))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--colour", "not an option"),
        ("-xq", "-x is not an option"),
        ("--beam", "needs a value"),
        ("-b 0", "from 1 to 32"),
        ("-j 2x", "whole number"),
        ("--shard 0/4", "from 1 to N"),
        ("--region 10,10,200,200", "from 0 to 1"),
        ("--region 0,0,nan,1", "from 0 to 1"),
        ("--region 0,0,1", "x,y,width,height"),
        ("--min-words 9 --max-words 3", "above the longest"),
        ("--prompt a,red,bus --max-words 2", "exceed the limit"),
        ("--explain ...", "no words"),
        pytest.param("--explain \udcff", "not UTF-8", marks=needs_byte_arguments),
        ("--top 5 -b 2", "more than --beam"),
        ("--sidecar-ext JPG", "cannot be"),
        ("--min-confidence 50", "from 0 to 1"),
        ("--resume", "needs files"),
        ("-o out.xml", "give --format"),
        ("-o other.jpg --json", "named like a photo"),
        ("--files-from nothing", "No such file"),
    ],
)
def test_bad_usage_gets_one_line(cli, flags, cause):
    assert cause in cli.refusal(CAT, *flags.split(), status=2)


@pytest.mark.parametrize(
    ("name", "source", "count"),
    [
        ("caption", "caption/arguments.c", 30),
        ("caption-find", "find/request.c", 17),
        ("caption-score", "score/main.c", 1),
        ("caption-translate", "translate/main.c", 6),
    ],
)
def test_every_flag_is_in_the_help_and_the_manual(name, source, count):
    program, code = PROGRAM.with_name(name), (ROOT / "src/cli" / source).read_text()
    flags = re.findall(r'\{"([a-z-]+)", (?:\'.\', )?\.', code)
    manual = (ROOT / f"docs/{name}.1").read_text().replace("\\-", "-")
    assert len(flags) >= count
    for text in (run(program, "--help").stdout, manual):
        assert [flag for flag in flags if f"--{flag}" not in text] == []
    assert re.fullmatch(rf"{name} \d+\.\d+\.\d+\n", run(program, "--version").stdout)


@needs_pty
def test_a_terminal_shows_progress(cli):
    add_photos("photos", "a.jpg", "b.jpg", "c.jpg")
    ours, theirs = os.openpty()
    subprocess.run([*cli.start, "photos", "-o", "out.json"], stderr=theirs, check=True)
    os.close(theirs)
    shown = os.read(ours, 9999).decode()
    os.close(ours)
    assert re.search(r"\d/3  [\d.]+ photos/s  \d:\d\d:\d\d left", shown)
    assert re.fullmatch(r"caption: 3 captioned in [\d.]+ s\n", cli("photos").stderr)
