"""Compares the kinds of attention that were trained in one folder, and draws them on a photo."""

import argparse
import tempfile
from pathlib import Path

import torch

from tools.bench.attention_family import KINDS, draw, print_table
from tools.training.export import export
from tools.training.workspace import Workspace


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.attention_family", description=__doc__)
    add = parser.add_argument
    add("work", type=Path, help=f"a training folder with the decoders {', '.join(KINDS)}")
    add("--val", type=Path, help="the list that they were validated on, for the table")
    add("--draw", type=Path, nargs=2, metavar=("PHOTO", "PICTURE"))
    add("--program", type=Path, default=Path("build/caption"))
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        models = {kind: Path(folder, f"{kind}.cap") for kind in KINDS}
        for kind, model in models.items():
            export(Workspace(arguments.work, kind), model)
        if arguments.val:
            print_table(arguments.work, arguments.val, models)
        if arguments.draw:
            draw(arguments.program, arguments.draw[0], models).save(arguments.draw[1], quality=88)


if __name__ == "__main__":
    main()
