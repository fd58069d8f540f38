"""Converts a checkpoint of sgrvinod/a-PyTorch-Tutorial-to-Image-Captioning, in float."""

import argparse
from pathlib import Path

from tools.capfile.destination import run_importer
from tools.capfile.import_sgrvinod import convert


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.import_sgrvinod", description=__doc__)
    parser.add_argument("checkpoint", type=Path, help="BEST_checkpoint_*.pth.tar")
    parser.add_argument("word_map", type=Path, help="WORDMAP_*.json")
    run_importer(parser, lambda arguments: convert(arguments.checkpoint, arguments.word_map))


if __name__ == "__main__":
    main()
