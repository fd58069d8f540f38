import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.helpers import add_photos, picture, read_lines
from tests.systems import (
    INTERRUPTIONS,
    KILLED,
    LINUX,
    NOT_UTF8,
    file_size_limit,
    freeze,
    interrupt,
    needs_limits,
    start_interruptible,
)

ODD = f"odd{NOT_UTF8}.jpg"
OUTPUTS = ["out.json", "out.jsonl", "out.csv", "metadata.jsonl"]


@pytest.fixture(autouse=True)
def photos(in_empty_folder):
    add_photos("p", *(f"{index:02}.jpg" for index in range(12)), ODD)
    os.rename(f"p/{ODD}", ODD)


def journal_lines(output):
    journal = Path(f".{output}.resume")
    return journal.read_bytes().count(b"\n") if journal.exists() else 0


@contextmanager
def running(cli, output, *flags):
    """A slow run that has finished a few more photos."""
    goal = journal_lines(output) + 4
    command = [*cli.start, "p", "-o", output, "-j1", "--heatmaps", "maps", "--heatmap-size", "64"]
    with start_interruptible([*command, *flags], stderr=subprocess.PIPE, text=True) as process:
        while journal_lines(output) < goal:
            assert process.poll() is None
            time.sleep(0.002)
        yield process


def test_a_run_killed_three_times_equals_an_unbroken_one(cli):
    add_photos("p", *(f"more{index}.jpg" for index in range(12)))
    Path("p/05.jpg").write_text("broken")
    Path("out.json").touch()
    for _ in range(3):
        with running(cli, "out.json", "--resume", "--max-words", "3") as process:
            process.kill()
        assert process.returncode == KILLED and Path("out.json").read_text() == ""
        with Path(".out.json.resume").open("a") as journal:
            journal.write('{"file":"p/11.jpg","capt')
    assert (
        "already done" in cli("p", "-o", "out.json", "--resume", "--max-words", 3, status=1).stderr
    )
    cli("p", "-o", "whole.json", "--max-words", 3, status=1)
    assert Path("out.json").read_bytes() == Path("whole.json").read_bytes()
    assert not list(Path().glob(".caption-*"))


@pytest.mark.parametrize("number", INTERRUPTIONS)
def test_an_interrupt_leaves_the_earlier_output(cli, number):
    Path("out.json").write_text("earlier")
    # A test runner that was started in the background ignores SIGINT, and so would its children.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with running(cli, "out.json", "--max-words", "3") as process:
        status = interrupt(process, number)
        assert "--resume continues" in process.stderr.read()
    assert process.returncode == status and Path("out.json").read_text() == "earlier"


def test_two_runs_cannot_write_one_output(cli):
    with running(cli, "out.json", "--max-words", "3") as process:
        freeze(process)
        try:
            assert "another run" in cli.refusal("p", "-o", "out.json", status=1)
        finally:
            process.kill()


@needs_limits
def test_a_write_that_fails_leaves_the_earlier_output(cli):
    Path("out.json").write_text("earlier")
    limit = file_size_limit(4000)
    assert "cannot be written" in cli("p", "-o", "out.json", status=1, preexec_fn=limit).stderr
    assert Path("out.json").read_text() == "earlier"
    assert "already done" in cli("p", "-o", "out.json", "--resume").stderr
    assert Path("out.json").read_text() == cli("p", "--json").stdout
    if LINUX:
        assert "No space left" in cli("p", "-o", "/dev/full", status=1).stderr
    assert (
        "cannot be written" in cli("p/00.jpg", "--heatmaps", "m", status=1, preexec_fn=limit).stderr
    )
    assert not list(Path("m").rglob("*.png"))


@pytest.mark.parametrize("output", OUTPUTS)
def test_resume_does_only_what_is_missing_failed_or_changed(cli, output):
    Path("p/01.jpg").write_text("broken")
    assert "11 captioned" in cli("p", "-o", output, "--resume", status=1).stderr
    add_photos("p", "01.jpg", "new.jpg")
    picture(99).save("p/02.jpg")
    Path("p/03.jpg").unlink()
    count = cli("p", "-o", output, "--resume").stderr
    assert "3 captioned" in count and "9 already done" in count and "1 dropped" in count
    resumed = Path(output).read_bytes()
    cli("p", "-o", output)
    assert resumed == Path(output).read_bytes()


def test_resuming_with_other_inputs_keeps_the_earlier_ones(cli):
    cli("p", ODD, "-o", "out.jsonl")
    add_photos("next-month", "a.jpg")
    assert "1 captioned" in cli("next-month", f"./{ODD}", "-o", "out.jsonl", "--resume").stderr
    assert len(read_lines("out.jsonl")) == 14


def test_resume_redoes_a_photo_whose_pictures_are_missing(cli):
    flags = ("--html", "page", "--save-features", "grids", "--resume")
    cli("p", *flags)
    Path("grids/04.jpg.npy").unlink()
    assert "1 captioned" in cli("p", *flags).stderr
    shutil.rmtree("page/thumbnails")
    assert "12 captioned" in cli("p", *flags).stderr


def test_resume_refuses_to_mix(cli, tiny):
    cli("p", "-o", "out.json")
    before = Path("out.json").read_bytes()
    changes = [("-m", tiny.float), ("--beam", 2), ("--prompt", "a"), ("--raw",), ("--ban", "dog")]
    for change in changes:
        line = cli.refusal("p", "-o", "out.json", "--resume", *change, status=2)
        assert f"cannot resume: {change[0].replace('-m', 'the model')} was" in line
    Path(".out.json.resume").unlink()
    assert "how it was made" in cli.refusal("p", "-o", "out.json", "--resume", status=2)
    assert Path("out.json").read_bytes() == before


def test_resume_keeps_a_copy_of_an_edited_output(cli):
    cli("p", "-o", "metadata.jsonl")
    Path("metadata.jsonl").write_text("corrected by its owner")
    assert "is kept as" in cli("p", "-o", "metadata.jsonl", "--resume").stderr
    assert Path("metadata.jsonl.edited-1").read_text() == "corrected by its owner"


def test_a_changed_photos_sidecars_follow_it_unless_edited(cli):
    flags = ("--sidecars", "--xmp", "--resume")
    cli("p", *flags)
    before = Path("p/00.txt").read_text()
    Path("p/01.txt").write_text("mine")
    for name in ("00", "01"):
        picture(7).save(f"p/{name}.jpg")
    assert "2 captioned" in cli("p", *flags).stderr
    after = cli("p/00.jpg").stdout
    assert Path("p/00.txt").read_text() == after != before
    assert Path("p/01.txt").read_text() == "mine"
    assert Path("p/00.jpg.xmp").read_text().count("<dc:description>") == 1
    assert after.strip() in Path("p/00.jpg.xmp").read_text()
