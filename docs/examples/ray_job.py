"""Captions the files that LIST names, one a line, into JSON Lines files under FOLDER.

python ray_job.py LIST FOLDER [WORKERS]. Every node needs the binding and the same paths.
"""

import sys
from pathlib import Path
from typing import Any

import ray
from caption import Captioner, CaptionError


class CaptionActor:
    def __init__(self) -> None:
        self.engine = Captioner(threads=1)  # Ray gives each actor one core

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        try:
            result = self.engine.caption(row["file"])
        except CaptionError as error:
            return {**row, "caption": None, "confidence": None, "error": str(error)}
        return {**row, "caption": result.text, "confidence": result.confidence, "error": None}


def main(listing: str, folder: str, workers: str = "2") -> None:
    rows = [{"file": str(Path(line).absolute())} for line in Path(listing).read_text().splitlines()]
    actors = ray.data.ActorPoolStrategy(size=int(workers))
    captions = ray.data.from_items(rows).map(CaptionActor, compute=actors, num_cpus=1)
    captions.materialize().write_json(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
