"""Chooses a Transformer's heatmap heads by the pointing test, and stores them in its file."""

import argparse
import sys
from pathlib import Path

import torch
from caption import Captioner, CaptionError

from tools.capfile.model_file import ModelFile
from tools.data.corpus import read_photos
from tools.errors import CorpusError
from tools.training.heatmap_heads import choose_heads, gather_trials


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.heatmap_heads", description=__doc__)
    parser.add_argument("model", type=Path, help="the file to change")
    parser.add_argument("photos", type=Path, help="a JSON Lines list with boxes")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    try:
        engine = Captioner(arguments.model)  # first, since it checks the file and names any fault
        file = ModelFile.read(arguments.model)
        section = file.header.get("decoder", {})
        if section.get("kind") != "transformer":
            sys.exit(f"{arguments.model}: has one map a word, so there is nothing to choose")
        photos = [photo for photo in read_photos(arguments.photos) if photo.split != "test"]
        maps, targets = gather_trials(file, engine, [photo for photo in photos if photo.boxes])
    except (CaptionError, CorpusError, OSError) as error:
        sys.exit(f"heatmap_heads: {error}")
    chosen, accuracy = choose_heads(maps, targets)
    places = (divmod(index, section["heads"]) for index in sorted(chosen))
    section["heatmap"] = [{"block": block, "head": head} for block, head in places]
    file.write(arguments.model)
    print(f"{section['heatmap']} point into a box for {accuracy:.1%} of {len(maps)} words.")


if __name__ == "__main__":
    main()
