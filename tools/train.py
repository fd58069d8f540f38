"""Trains a captioner on photos with captions. Run the same command again to resume."""

import argparse
from pathlib import Path

from tools.networks.decoders import KINDS
from tools.training.captioner import train
from tools.training.trainer import RECIPES, default_threads, training_command


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tools.train", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, nargs="+", help="COCO, Karpathy or JSON Lines lists; folders with .txt")
    add("-o", "--output", type=Path, required=True, help="the model to write, NAME.cap")
    add("--work", type=Path, required=True, help="a folder for grids (200 KB a photo) and state")
    add("--val", type=Path, help="a validation list (default: the data's own, or 5%% of it)")
    add("--images", type=Path, action="append", default=[], help="a further folder of photos")
    add("--other-style", type=Path, nargs="+", default=[], help="lists not to imitate in style")
    add("--common-labels", default="", help="box labels, with commas; photos with none count twice")
    add("--backbone", default="timm/resnet50.a1_in1k", help="a hub name or a safetensors file")
    add("--decoder", choices=KINDS, default="lstm")
    add("--optimiser", choices=RECIPES, default="adamw")
    add("--batch", type=int, help="photos a step (default: 64, or 128 with muon)")
    add("--self-critical", type=int, default=0, metavar="EPOCHS", help="last passes, for CIDEr")
    add("--epochs", type=int, default=6, help="passes over the captions (default: 6)")
    add("--min-count", type=int, help="rarer words are unknown (default: 1 to 5, by corpus size)")
    add("-j", "--threads", type=int, default=default_threads())
    arguments = parser.parse_args()
    counts = (arguments.epochs, arguments.batch, arguments.threads)
    if any(count is not None and count < 1 for count in counts):
        parser.error("--epochs, --batch and --threads must be at least 1")
    if arguments.self_critical < 0:
        parser.error("--self-critical cannot be negative")
    return arguments


def main() -> None:
    with training_command():
        train(parse_arguments())


if __name__ == "__main__":
    main()
