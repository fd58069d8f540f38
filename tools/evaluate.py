"""Scores `caption` on a list of photos: COCO's metrics, pointing, inventions, confidence."""

import argparse
import json
from pathlib import Path

from tools.bench.coco_metrics import evaluate
from tools.bench.engine import run_engine
from tools.data.corpus import read_photos


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Other flags go to the program.", allow_abbrev=False
    )
    parser.add_argument("photos", type=Path, help="a list in any format that training reads")
    parser.add_argument("--program", type=Path, default=Path("build/caption"))
    arguments, flags = parser.parse_known_args()
    photos = read_photos(arguments.photos)
    records = run_engine(arguments.program, [photo.path for photo in photos], flags)
    print(json.dumps(evaluate(records, photos), indent=1))


if __name__ == "__main__":
    main()
