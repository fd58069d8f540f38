"""The commands that pip installs. Each replaces this process with the C program of its name."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def become(name: str) -> NoReturn:
    # Python ignores it, and so would the program, which should end quietly under `| head`.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(Path(__file__).with_name("bin") / name, [name, *sys.argv[1:]])


def caption() -> NoReturn:
    become("caption")


def find() -> NoReturn:
    become("caption-find")


def score() -> NoReturn:
    become("caption-score")


def serve() -> NoReturn:
    become("caption-serve")


def translate() -> NoReturn:
    become("caption-translate")
