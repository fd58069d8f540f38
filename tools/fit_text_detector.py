"""Fits the probe by which `auto` finds text, and writes it to the model's NAME.probes.json."""

import argparse
from pathlib import Path

from tools.capfile.supplement import add_to_supplement
from tools.data.corpus import read_photos
from tools.training.text_detector import fit_text_detector


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a quick captioner's file")
    parser.add_argument("data", type=Path, help="photos with captions")
    parser.add_argument("--fonts", type=Path, required=True, help="a folder of .ttf files")
    parser.add_argument("--work", type=Path, required=True, help="a folder for grids")
    parser.add_argument("--into", type=Path, default=Path("models"), help="the folder to write in")
    arguments = parser.parse_args()
    fonts = sorted(arguments.fonts.rglob("*.ttf"))
    probe = fit_text_detector(arguments.model, read_photos(arguments.data), fonts, arguments.work)
    print(add_to_supplement(arguments.model, arguments.into, "writing", probe))


if __name__ == "__main__":
    main()
