"""Fits the probes by which a model knows pictures unlike those that it was trained on.

It prints a line for src/search/released_doubt.txt; the JSON also serves as a header's "doubt".
"""

import argparse
import json
from pathlib import Path

from tools.capfile.model_file import PREAMBLE
from tools.data.corpus import read_photos
from tools.training.doubt import fit_probes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("data", type=Path, nargs="+", help="lists that it was trained on")
    parser.add_argument("--further", type=Path, required=True, help="as for tools.naming.train")
    parser.add_argument("--work", type=Path, required=True, help="a folder for grids")
    arguments = parser.parse_args()
    photos = [photo for source in arguments.data for photo in read_photos(source)]
    probes = fit_probes(arguments.model, photos, arguments.further, arguments.work)
    checksum = PREAMBLE.unpack_from(arguments.model.read_bytes())[-1]
    print(f"{checksum:016x} {json.dumps({'probes': probes}, separators=(',', ':'))}")


if __name__ == "__main__":
    main()
