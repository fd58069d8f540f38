"""Trains siglip2-transformer, and writes its kit. Run the same command again to resume."""

import argparse
from pathlib import Path

from tools.training.naming.pictures import LABELS
from tools.training.naming.recipe import train
from tools.training.trainer import default_threads, training_command


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tools.train_siglip2", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, help="a list of COCO's photos, with captions and boxes")
    add("-o", "--output", type=Path, required=True, help="the kit to write, NAME.kit")
    add("--work", type=Path, required=True, help="a folder for grids and checkpoints")
    add("--further", type=Path, required=True, help="a folder with the collections of further.py")
    add("--originals", type=Path, required=True, help="sharp copies of those to use, by name")
    add("--labels", type=Path, default=LABELS, help="captions, by the hashes of their pictures")
    add("--start", type=Path, required=True, help="siglip-transformer.cap, as it was pulled")
    add("--tuning", type=Path, required=True, help="other COCO photos, to set thresholds on")
    add("--unseen", type=Path, nargs="+", default=[], help="lists whose duplicates are dropped")
    add("--published", type=Path, help="a folder with one for each model (default: from the hub)")
    add("--fonts", type=Path, default=Path("/usr/share/fonts"), help="a folder of .ttf files")
    add("--program", type=Path, default=Path("build/caption"), help="(default: %(default)s)")
    add("--epochs", type=int, default=6, help="passes over the examples (default: %(default)s)")
    add("--threads", type=int, default=default_threads())
    return parser.parse_args()


def main() -> None:
    with training_command():
        train(parse_arguments())


if __name__ == "__main__":
    main()
