"""Writes the best decoder of a training run, with its encoder, as one model file."""

import argparse
from pathlib import Path

from tools.networks.decoders import KINDS
from tools.training.export import export
from tools.training.workspace import Workspace


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="the training run's folder")
    parser.add_argument("-o", "--output", type=Path, required=True, help="NAME.cap")
    parser.add_argument("--float", action="store_true", help="float32 weights in place of int8")
    parser.add_argument("--decoder", choices=KINDS, default="lstm", help="which one to export")
    arguments = parser.parse_args()
    export(Workspace(arguments.work, arguments.decoder), arguments.output, arguments.float)


if __name__ == "__main__":
    main()
