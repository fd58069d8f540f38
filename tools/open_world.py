"""Scores `caption` on pictures unlike COCO's: naming, tags, kind, CIDEr and doubt."""

import argparse
import json
from pathlib import Path

from tools.bench.coco_metrics import coco_scores
from tools.bench.open_world import EVERY_TAG, kind_scores, naming_scores, run_list
from tools.data.corpus import read_photos


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Other flags go to the program.", allow_abbrev=False
    )
    parser.add_argument("folder", type=Path, help="with things, kinds and captioned .jsonl")
    parser.add_argument("--program", type=Path, default=Path("build/caption"))
    arguments, flags = parser.parse_known_args()
    things, kinds, captioned = (
        run_list(arguments.program, arguments.folder / f"{name}.jsonl", [*EVERY_TAG, *flags])
        for name in ("things", "kinds", "captioned")
    )
    references = read_photos(arguments.folder / "captioned.jsonl")
    cider = coco_scores([record["caption"] for _, record in captioned], references)[0]["CIDEr"]
    print(json.dumps({**naming_scores(things), **kind_scores(kinds), "CIDEr": cider}, indent=1))


if __name__ == "__main__":
    main()
