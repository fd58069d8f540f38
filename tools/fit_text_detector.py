"""Fits the probe by which `auto` finds writing. It prints a line for src/search/writing.txt."""

import argparse
import json
from pathlib import Path

from tools.capfile.model_file import PREAMBLE
from tools.data.corpus import read_photos
from tools.training.text_detector import fit_text_detector


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a quick captioner's file")
    parser.add_argument("data", type=Path, help="photos with captions")
    parser.add_argument("--fonts", type=Path, required=True, help="a folder of .ttf files")
    parser.add_argument("--work", type=Path, required=True, help="a folder for grids")
    arguments = parser.parse_args()
    fonts = sorted(arguments.fonts.rglob("*.ttf"))
    probe = fit_text_detector(arguments.model, read_photos(arguments.data), fonts, arguments.work)
    checksum = PREAMBLE.unpack_from(arguments.model.read_bytes())[-1]
    print(f"{checksum:016x} {json.dumps(probe, separators=(',', ':'))}")


if __name__ == "__main__":
    main()
