"""Compares a float model in the engine with PyTorch, from the same input tensors."""

import argparse
from pathlib import Path

from tools.bench.parity import print_parity
from tools.data.corpus import read_photos
from tools.networks.decoders import KINDS
from tools.training.workspace import Workspace


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a training run's folder")
    parser.add_argument("photos", type=Path, help="a list in any format that training reads")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--trace", type=Path, default=Path("build/tests/decoder/trace"))
    parser.add_argument("--decoder", choices=KINDS, default="lstm")
    arguments = parser.parse_args()
    photos = read_photos(arguments.photos)[: arguments.count]
    print_parity(Workspace(arguments.work, arguments.decoder), photos, arguments.trace)


if __name__ == "__main__":
    main()
