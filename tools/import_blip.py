"""Downloads a BLIP captioner (Li et al. 2022), or reads its folder, and converts it."""

import argparse
from pathlib import Path

from tools.capfile.destination import run_importer
from tools.capfile.import_blip import import_blip

PUBLISHED = "Salesforce/blip-image-captioning-base"
SAMPLES = Path(__file__).parents[1] / "samples"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.import_blip", description=__doc__)
    add = parser.add_argument
    add("source", nargs="?", default=PUBLISHED, help=f"a hub name or a folder ({PUBLISHED})")
    add("--float", action="store_true", help="float32 weights in place of int8")
    add("--calibration", type=Path, default=SAMPLES, help="photos to fit int8 to (the samples)")
    run_importer(parser, import_blip)


if __name__ == "__main__":
    main()
