"""Trains siglip-transformer, and writes its kit. Run the same command again to resume."""

import argparse
from pathlib import Path

from tools.training.naming.recipe import train
from tools.training.trainer import default_threads, training_command


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tools.naming.train", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, nargs="+", help="lists of photos with captions, and boxes")
    add("-o", "--output", type=Path, required=True, help="the kit to write, NAME.kit")
    add("--work", type=Path, required=True, help="a folder for grids (150 KB a photo) and state")
    add("--val", type=Path, required=True, help="a validation list")
    add("--further", type=Path, required=True, help="a folder with the collections of further.py")
    add("--images", type=Path, action="append", default=[], help="a further folder of photos")
    add("--other-style", type=Path, nargs="+", default=[], help="lists not to imitate in style")
    add("--unseen", type=Path, nargs="+", default=[], help="lists whose duplicates are dropped")
    add("--backbone", type=Path, help="a folder with SigLIP's files (default: from the hub)")
    add("--epochs", type=int, default=4, help="passes over the captions (default: 4)")
    add("--self-critical", type=int, default=1, metavar="EPOCHS", help="last passes (default: 1)")
    add("--program", type=Path, default=Path("build/caption"))
    add("-j", "--threads", type=int, default=default_threads())
    return parser.parse_args()


def main() -> None:
    with training_command():
        train(parse_arguments())


if __name__ == "__main__":
    main()
