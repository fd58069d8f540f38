"""A file that stalls, swells or crashes its decoder fails alone, by name, and leaves nothing."""

import json
import os
import shutil
import signal
import struct
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.helpers import BUILD, PROGRAM, add_photos, read_lines, run
from tests.image.pictures import as_heic, photo, saved
from tests.serve.serving import Server
from tests.systems import memory_limit, needs_limits, needs_proc, needs_sh, needs_vips

DECODER = BUILD / "caption-decode"
BLUR = '<filter id="f" filterUnits="userSpaceOnUse"><feGaussianBlur stdDeviation="8"/></filter>'
DOT = '<circle cx="400" cy="300" r="9" filter="url(#f)"/>'
# It would take many minutes to draw.
ENDLESS = (
    f'<svg xmlns="http://www.w3.org/2000/svg" width="800" height="600">{BLUR}{DOT * 200_000}</svg>'
)


def flat_psd(width, height):
    row = b"\x81\x80" * (width // 128)
    header = struct.pack(">4sH6xHIIHH12xH", b"8BPS", 1, 3, height, width, 8, 3, 1)
    return header + struct.pack(">H", len(row)) * 3 * height + row * 3 * height


@pytest.fixture(autouse=True)
def scratch(monkeypatch, tmp_path_factory):
    """The temporary folder, which every test must leave empty and without a process."""
    folder = tmp_path_factory.mktemp("scratch")
    for name in ("TMPDIR", "TMP"):
        monkeypatch.setenv(name, str(folder))
    yield folder
    assert decoders() == [] and list(folder.iterdir()) == []


def decoders():
    found, mark = [], f"TMPDIR={os.environ['TMPDIR']}\0".encode()
    for process in Path("/proc").glob("[0-9]*"):
        try:
            is_decoder = (process / "comm").read_text() == "caption-decode\n"
            if is_decoder and mark in (process / "environ").read_bytes():
                found.append(int(process.name))
        except OSError:
            continue
    return found


def until(condition):
    for _ in range(12000):
        if found := condition():
            return found
        time.sleep(0.01)
    raise AssertionError("it never happened")


def busy_decoder():
    """One that has loaded libvips, and so is past its greeting."""
    return until(lambda: [d for d in decoders() if "vips" in Path(f"/proc/{d}/maps").read_text()])[
        0
    ]


@needs_vips
def test_a_slow_file_fails_alone(cli, monkeypatch):
    monkeypatch.setenv("CAPTION_DECODE_SECONDS", "0.5")
    add_photos("p", "a.jpg", "c.jpg")
    Path("p/b.svg").write_text(ENDLESS)
    shown = cli("p/a.jpg", "p/b.svg", "p/c.jpg", "-o", "out.jsonl", status=1).stderr
    assert "p/b.svg: reading this SVG file is over the limit of 0.5" in shown
    assert ["caption" in record for record in read_lines("out.jsonl")] == [True, False, True]


@needs_proc
def test_waiting_for_a_busy_machine_is_not_counted(cli, monkeypatch):
    monkeypatch.setenv("CAPTION_DECODE_SECONDS", "2")
    Path("a.svg").write_text(ENDLESS)
    with subprocess.Popen([*cli.start, "a.svg"], stderr=subprocess.PIPE) as command:
        decoder = busy_decoder()
        os.kill(decoder, signal.SIGSTOP)
        time.sleep(2.5)
        os.kill(decoder, signal.SIGCONT)
        _, _, usage = os.wait4(command.pid, 0)
        assert b"over the limit of 2" in command.stderr.read()
    assert usage.ru_utime + usage.ru_stime >= 2


def test_a_corrupt_header_earns_no_memory_but_a_large_picture_does(cli, monkeypatch):
    monkeypatch.setenv("CAPTION_DECODE_MEGABYTES", "100")
    gif = saved(photo(), "GIF")
    Path("a.gif").write_bytes(gif[:6] + struct.pack("<HH", 15000, 15000) + gif[10:])
    line = cli.refusal("a.gif", status=1)
    assert "a.gif: reading this GIF file is over the limit of" in line and "MB of memory" in line
    photo().resize((5000, 4000)).save("large.tif", compression="jpeg")
    assert "caption" in cli.record("large.tif")


@needs_limits
@pytest.mark.plain_build
def test_the_systems_limit_on_memory_costs_one_file(cli):
    add_photos(".", "a.jpg")
    Path("b.svg").write_text(ENDLESS)
    done = cli("b.svg", "a.jpg", "-j1", status=1, preexec_fn=memory_limit(150_000_000))
    assert "b.svg: the SVG decoder crashed, probably at the system's limit of 150 MB" in done.stderr
    assert "a.jpg" in done.stdout and "allocation" not in done.stderr


@needs_proc
@pytest.mark.parametrize(
    ("victim", "name"),
    [
        ("group", "SIGINT"),
        ("command", "SIGTERM"),
        ("command", "SIGKILL"),
        ("group", "SIGKILL"),
        ("decoder", "SIGKILL"),
    ],
)
def test_no_way_of_ending_leaves_a_file_or_a_process(cli, scratch, monkeypatch, victim, name):
    number = signal.Signals[name]
    monkeypatch.setenv("MAGICK_MEMORY_LIMIT", "1MB")  # so that it works in a file
    monkeypatch.setenv("CAPTION_DECODE_SECONDS", "600")
    Path("a.psd").write_bytes(flat_psd(10240, 10000))
    options = {"stderr": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen([*cli.start, "a.psd"], **options) as command:
        until(lambda: any(names for _, _, names in os.walk(scratch)))
        targets = {"group": -command.pid, "command": command.pid, "decoder": decoders()[0]}
        os.kill(targets[victim], number)
        shown = command.stderr.read()
    assert command.returncode == (1 if victim == "decoder" else -number)
    if number != signal.SIGKILL:
        assert b"a.psd: reading it was interrupted" in shown
    if victim == "decoder":
        assert b"a.psd: the PSD decoder crashed" in shown
    until(lambda: not decoders())


@needs_proc
def test_the_server_reads_one_drawing_while_another_stalls(tiny, monkeypatch):
    monkeypatch.setenv("CAPTION_DECODE_SECONDS", "600")
    with Server("-m", tiny.int8, "-j", 2) as server:
        stalled = server.send("/caption", ENDLESS.encode())
        decoder = busy_decoder()
        assert "caption" in server.json("/caption", ENDLESS.replace(DOT, "").encode())
        os.kill(decoder, signal.SIGKILL)
        answer = stalled.getresponse()
        assert answer.status == 400 and b"SVG decoder crashed" in answer.read()


@needs_vips
@pytest.mark.plain_build
def test_the_library_has_the_limits_in_a_program_that_ignores_its_children(tiny, monkeypatch):
    monkeypatch.setenv("CAPTION_DECODE_SECONDS", "0.5")
    Path("a.svg").write_text(ENDLESS)
    photo().save("b.bmp")
    script = f"""import caption, signal
if hasattr(signal, "SIGCHLD"):
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
captioner = caption.Captioner({str(tiny.int8)!r})
print(captioner.caption("b.bmp").text)
captioner.caption("a.svg")"""
    done = run(sys.executable, "-c", script, status=1)
    assert done.stdout != "" and "over the limit of 0.5" in done.stderr


@needs_sh
@pytest.mark.parametrize(
    "stand_in", [None, "exit 1", "printf %64s caption-decode-99 >&0; exec cat"]
)
def test_without_a_fitting_decoder_every_format_is_read_alike(cli, tiny, stand_in):
    names = [f"a.{kind}" for kind in ("gif", "bmp", "webp", "tif", "avif", "jp2")]
    for name in names:
        photo().save(name, icc_profile=b"broken" * 30 if name == "a.tif" else None)
    Path("a.heic").write_bytes(as_heic(photo()))
    shutil.copy(PROGRAM, "caption")
    if stand_in:
        Path("caption-decode").write_text(f"#!/bin/sh\n{stand_in}\n")
        Path("caption-decode").chmod(0o755)
    alone = json.loads(run("./caption", "-m", tiny.int8, *names, "a.heic", "--json").stdout)
    assert alone == cli.records(*names, "a.heic") and "profile" in alone[3]["warning"]


@needs_sh
def test_jpeg_and_png_start_no_process_and_nor_does_a_limit_of_zero(tiny):
    shutil.copy(PROGRAM, "caption")
    Path("caption-decode").write_text(f"#!/bin/sh\necho >> started\nexec '{DECODER}'\n")
    Path("caption-decode").chmod(0o755)
    for name in ("a.jpg", "a.png", "a.gif"):
        photo().save(name)
    run("./caption", "-m", tiny.int8, "a.jpg", "a.png", "--xmp")
    run("./caption", "-m", tiny.int8, "a.gif", env={"CAPTION_DECODE_SECONDS": "0"})
    assert not Path("started").exists()
    run("./caption", "-m", tiny.int8, "a.gif")
    assert Path("started").read_text() == "\n"


def test_the_decoder_is_no_command():
    assert "takes no commands" in run(DECODER, "--help", input=b"", status=2).stderr
