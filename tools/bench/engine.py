"""Runs the `caption` program on photos."""

import json
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from tools.data.corpus import Record


def run_engine(program: Path, paths: Sequence[Path], flags: Sequence[str]) -> list[Record]:
    command = [str(program), "--files-from", "-", "-0", "--json", "-q", *flags]
    listing = b"\0".join(map(os.fsencode, paths))
    records: list[Record] = json.loads(subprocess.check_output(command, input=listing))
    return records
