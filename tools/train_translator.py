"""Trains an English to German translator. Run the same command again to resume."""

import argparse
from pathlib import Path

from tools.training.trainer import default_threads, training_command
from tools.training.translator import train


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.train_translator", description=__doc__)
    add = parser.add_argument
    add("corpus", type=Path, help="a folder with train.en, train.de, val.en and val.de")
    add("-o", "--output", type=Path, required=True, help="the model to write, such as en-de.cap")
    add("--work", type=Path, required=True, help="a folder for the run's state")
    add("--add", type=Path, nargs="+", default=[], help="folders with more train.en and train.de")
    add("--drill", metavar="STEM", help="end with a short pass on English words that start so")
    add("--epochs", type=int, default=4, help="passes over the sentences (default: 4)")
    add("--float", action="store_true", help="float32 weights in place of int8")
    add("-j", "--threads", type=int, default=default_threads())
    arguments = parser.parse_args()
    if min(arguments.epochs, arguments.threads) < 1:
        parser.error("--epochs and --threads must be at least 1")
    with training_command():
        train(arguments)


if __name__ == "__main__":
    main()
