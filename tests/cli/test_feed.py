"""A program keeps `caption --files-from -` running, and waits for each answer."""

import json
import subprocess
import threading

import pytest

from tests.helpers import add_photos
from tests.systems import interrupt, start_interruptible


@pytest.fixture
def fed(cli):
    add_photos(".", "a.jpg", "b.jpg", "p/c.jpg", "p/d.jpg")
    command, pipe = [*cli.start, "-q", "--files-from", "-", "--format", "jsonl"], subprocess.PIPE
    with start_interruptible(command, stdin=pipe, stdout=pipe, stderr=pipe) as process:
        watchdog = threading.Timer(120, process.kill)  # in place of a hang
        watchdog.start()
        yield process
        watchdog.cancel()


def ask(process, text, answers=1):
    process.stdin.write(text)
    process.stdin.flush()
    return [json.loads(process.stdout.readline()) for _ in range(answers)]


def test_each_line_is_answered_as_it_comes(cli, fed):
    assert ask(fed, b"\xef\xbb\xbfa.jpg\r\nb.j") == cli.records("a.jpg")
    assert ask(fed, b"pg\n\na.jpg\n", 2) == cli.records("b.jpg", "a.jpg")
    assert "No such file" in ask(fed, b"missing.jpg\n")[0]["error"]
    assert ask(fed, b"p\n", 2) == cli.records("p")
    last, complaints = fed.communicate(b"b.jpg")
    assert json.loads(last) == cli.record("b.jpg")
    assert fed.returncode == 1 and len(complaints.splitlines()) == 1


def test_a_signal_ends_the_wait(fed):
    ask(fed, b"a.jpg\n")
    assert interrupt(fed) == fed.wait()


def test_a_list_that_comes_at_once_still_has_no_repeats(cli):
    add_photos(".", "a.jpg")
    assert len(cli.records("--files-from", "-", input=b"a.jpg\n./a.jpg\n")) == 1
