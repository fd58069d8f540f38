"""Ctrl-C and killing, which leave no process behind, and the commands that pip installs."""

import _winapi
import ctypes
import json
import os
import shutil
import socket
import subprocess
import sys
import sysconfig
from ctypes import wintypes
from pathlib import Path

import pytest
from PIL import Image

from tests.helpers import CAT, PROGRAM, Command, add_photos, run
from tests.image.test_limits import ENDLESS, until
from tests.serve.serving import Server
from tests.systems import KILLED, interrupt, needs_vips, start_interruptible

SCRIPTS = Path(sysconfig.get_path("scripts"))
NO_PATH = {"PATH": ""}


class ProcessEntry(ctypes.Structure):
    _fields_ = (
        ("size", wintypes.DWORD),
        ("usage", wintypes.DWORD),
        ("id", wintypes.DWORD),
        ("heap", ctypes.c_void_p),
        ("module", wintypes.DWORD),
        ("threads", wintypes.DWORD),
        ("parent", wintypes.DWORD),
        ("priority", wintypes.LONG),
        ("flags", wintypes.DWORD),
        ("name", wintypes.WCHAR * wintypes.MAX_PATH),
    )


def descendants(ancestor, name):
    kernel, entry, processes = ctypes.windll.kernel32, ProcessEntry(), []
    entry.size, snapshot = ctypes.sizeof(entry), kernel.CreateToolhelp32Snapshot(2, 0)
    step = kernel.Process32FirstW
    while step(snapshot, ctypes.byref(entry)):
        processes.append((entry.id, entry.parent, entry.name))
        step = kernel.Process32NextW
    kernel.CloseHandle(snapshot)
    family = {ancestor}
    for _ in range(3):
        family |= {own for own, parent, _ in processes if parent in family}
    return [own for own, _, its in processes if own in family - {ancestor} and its == name]


def handle_of(ancestor, name):
    (found,) = until(lambda: descendants(ancestor.pid, name))
    return _winapi.OpenProcess(_winapi.PROCESS_ALL_ACCESS, False, found)


def ends(handle):
    return _winapi.WaitForSingleObject(handle, 60_000) == _winapi.WAIT_OBJECT_0


@needs_vips
@pytest.mark.parametrize("way", ["ctrl-c", "kill"])
def test_a_decoder_ends_with_the_command(cli, monkeypatch, way):
    monkeypatch.setenv("CAPTION_DECODE_SECONDS", "600")
    Path("a.svg").write_text(ENDLESS)
    with start_interruptible([*cli.start, "a.svg"], stderr=subprocess.DEVNULL) as command:
        decoder = handle_of(command, "caption-decode.exe")
        status = interrupt(command) if way == "ctrl-c" else command.kill() or KILLED
        assert command.wait(60) == status and ends(decoder)


def test_pips_commands_need_nothing_on_the_path():
    for name in ("caption", "caption-find", "caption-score", "caption-serve", "caption-translate"):
        assert run(SCRIPTS / name, "--version", env=NO_PATH).stdout.startswith(f"{name} ")
    Image.open(CAT).save("é 猫.tif")
    assert "cat" in run(SCRIPTS / "caption", "*.tif", "--xmp", env=NO_PATH).stdout
    piped = run(SCRIPTS / "caption", "-", input=CAT.read_bytes(), env=NO_PATH)
    assert piped.stdout == run(PROGRAM, CAT).stdout
    assert "No such file" in run(SCRIPTS / "caption", "missing.jpg", status=1).stderr


@pytest.mark.parametrize("way", ["ctrl-c", "kill"])
def test_a_program_ends_with_pips_command(tiny, way):
    add_photos(".", "a.jpg")
    command = [SCRIPTS / "caption", "-m", tiny.int8, "--files-from", "-", "--format", "jsonl"]
    with start_interruptible(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as script:
        os.write(script.stdin.fileno(), b"a.jpg\n")
        assert json.loads(script.stdout.readline())["caption"]
        program = handle_of(script, "caption.exe")
        status = interrupt(script) if way == "ctrl-c" else script.kill() or KILLED
        assert script.wait(60) == status and ends(program)


def test_pips_server_stops_cleanly_at_ctrl_c(tiny):
    with Server("-m", tiny.int8, program=SCRIPTS / "caption-serve") as server:
        assert server.json("/caption", CAT.read_bytes())["caption"]


def test_the_binding_takes_names_in_any_script_and_needs_nothing_on_the_path(tiny):
    """Python's own code page is not UTF-8."""
    Path("кот").mkdir()
    shutil.copy(tiny.int8, "кот/模型.cap")
    Image.open(CAT).save("кот/猫.tif")
    script = r"from caption import *; print(Captioner('кот\\模型.cap').caption('кот\\猫.tif').text)"
    done = run(sys.executable, "-c", script, env=NO_PATH | {"PYTHONIOENCODING": "utf-8"})
    assert done.stdout.splitlines() == Command(tiny.int8)("кот/猫.tif").stdout.splitlines()


def test_ctrl_c_stops_a_pull_from_python(tiny_siglip):
    with socket.create_server(("127.0.0.1", 0)) as silent_hub:
        env = {"CAPTION_MODELS": str(tiny_siglip.kits), "LOCALAPPDATA": os.getcwd()}
        env["HF_ENDPOINT"] = f"http://127.0.0.1:{silent_hub.getsockname()[1]}"
        command = [sys.executable, "-c", "import caption; caption.pull('tiny')"]
        with start_interruptible(command, env, stderr=subprocess.PIPE) as python:
            silent_hub.settimeout(60)
            with silent_hub.accept()[0]:
                interrupt(python)
                assert b"KeyboardInterrupt" in python.communicate(timeout=25)[1]
