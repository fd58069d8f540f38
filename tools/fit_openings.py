"""Adds to a SmolVLM's kit the probe that opens a non-photo's caption with its kind."""

import argparse
from collections import Counter
from pathlib import Path

import torch

from tools.capfile.model_file import ModelFile
from tools.capfile.smolvlm_kit import add_openings
from tools.training.openings import fit_probe, held_out_choices, mean_patches

OTHER = "other"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kit", type=Path, help="is rewritten")
    parser.add_argument("model", type=Path, help="the file that was pulled with it")
    parser.add_argument(
        "pictures", type=Path, help=f"a folder for each opening, as 'A chart', and '{OTHER}'"
    )
    parser.add_argument("--work", type=Path, required=True)
    arguments = parser.parse_args()
    pictures = sorted(arguments.pictures.glob("*/*"))
    names = [OTHER, *sorted({picture.parent.name for picture in pictures} - {OTHER})]
    kinds = torch.tensor([names.index(picture.parent.name) for picture in pictures])
    means = mean_patches(pictures, arguments.model, arguments.work)
    choices = held_out_choices(means, kinds)
    for kind, name in enumerate(names):
        print(name, dict(Counter(names[choice] for choice in choices[kinds == kind])))
    kit = ModelFile.read(arguments.kit)
    add_openings(kit, names[1:], *fit_probe(means, kinds))
    kit.write(arguments.kit)


if __name__ == "__main__":
    main()
