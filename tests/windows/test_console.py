"""The standard streams, in a console and out of one."""

import json
import re
import shutil
import sys
from pathlib import Path

from PIL import Image

from tests.helpers import CAT, DEFAULT, SAMPLES, TRANSLATE, Command, add_photos, run
from tests.systems import CONSOLE, INTERRUPTIBLE, WINE


def erased(screen):
    """Wine's console accepts the mode for escapes, and then shows them as text."""
    return re.sub(r"\x1b\[K", "", screen)


def screens(*command, status=0):
    seen = json.loads(run(sys.executable, CONSOLE, *command, **INTERRUPTIBLE).stdout)
    before, after = seen["code_pages"]
    assert seen["status"] == status and after == before, seen
    return [erased(text) for text in seen["screens"]] if WINE else seen["screens"]


def test_a_console_shows_any_script_and_keeps_its_code_page(cli):
    assert screens(TRANSLATE, "Two men are sleeping.")[-1] == "Zwei Männer schlafen."
    last = screens(*cli.start, "ёж-ελιά.jpg", status=1)[-1]
    assert last == "caption: ёж-ελιά.jpg: No such file or directory"


def test_progress_is_shown_and_then_cleared():
    for copy in range(4):
        shutil.copytree(SAMPLES, f"p/{copy}")
    seen = screens(*Command(DEFAULT).start, "p", "-j1", "-o", "out.json")
    fits = re.match if WINE else re.fullmatch  # there the rest of a longer line stays
    assert any(fits(r"\d+/\d+  [\d.]+ photos/s  \d:\d\d:\d\d left", text) for text in seen)
    assert fits(r"caption: 20 captioned.* in [\d.]+ s", seen[-1].splitlines()[0])


def test_a_console_gets_a_language_models_text_once(tiny_smolvlm):
    writer, flags = Command(tiny_smolvlm.model), (CAT, "--style", "long", "--prompt", "Café")
    assert "".join(screens(*writer.start, *flags)[-1].split()) == "".join(
        writer(*flags).stdout.split()
    )


def test_streams_and_files_are_binary(cli):
    """As text, CR LF would become LF, and Ctrl-Z would end the input."""
    Image.frombytes("RGB", (40, 40), b"\r\n\x1a" * 1600).save("a.bmp")
    piped = cli.record("-", input=Path("a.bmp").read_bytes())
    assert piped == cli.record("a.bmp") | {"file": "-"}
    add_photos(".", "b.jpg")
    printed = cli("a.bmp", "b.jpg", "--format", "jsonl").stdout
    cli("a.bmp", "b.jpg", "-o", "out.jsonl", "--sidecars")
    assert Path("out.jsonl").read_bytes() == printed.encode() and "\r" not in printed
    assert b"\r" not in Path("b.txt").read_bytes()


def test_cmds_redirections_and_pipes(tiny):
    shutil.copy(CAT, "猫.jpg")
    shutil.copy(tiny.int8, "m.cap")
    run("cmd", "/c", "caption -m m.cap - < 猫.jpg > a.txt 2> NUL")
    assert Path("a.txt").read_bytes() == Command("m.cap")(CAT).stdout.encode()
