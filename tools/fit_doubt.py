"""Fits the probes by which a model knows pictures unlike those that it was trained on.

It prints a line for src/search/released_doubt.txt; the JSON also serves as a header's "doubt".
"""

import argparse
import json
import random
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from tools.corpus import Photo, read_photos
from tools.grid_cache import cache_grids
from tools.grids import unpack_grids
from tools.model_file import PREAMBLE, ModelFile
from tools.naming.calibrate import minimise
from tools.naming.further import sample_pictures
from tools.trainer import default_threads
from tools.views import View
from tools.vocabulary import split_words

FAMILIAR_PHOTOS, PICTURES_A_PROBE = 2400, 1000
FALSE_ALARMS = 0.01  # of each probe, on familiar photos that it was not fitted to
RAREST_FAMILIAR = 40  # uses of a name in the captions
WEIGHT_COST = 20


def gists(photos: Sequence[Photo], model: Path, stem: Path) -> Tensor:
    views = [View(photo) for photo in photos]
    with redirect_stdout(sys.stderr):
        grids, readable = cache_grids(views, model, stem, default_threads())
    width = ModelFile.read(model).header["encoder"].get("width", grids.shape[-1])
    found = []
    for at in readable:
        cells, summaries = unpack_grids(torch.tensor(grids[at : at + 1]).float(), width)
        found.append(cells.mean(1) if summaries is None else summaries)
    return torch.cat(found)


def fit_probe(familiar: Tensor, strange: Tensor) -> list[float]:
    """Logistic regression, with its threshold set on a third of the familiar photos."""
    held, fitted = familiar.tensor_split([len(familiar) // 3])
    inputs = torch.cat([fitted, strange])
    deviation, mean = torch.std_mean(inputs, 0)
    wanted = (torch.arange(len(inputs)) >= len(fitted)).float()
    weights = torch.zeros(inputs.shape[1] + 1, requires_grad=True)

    def loss() -> Tensor:
        odds = (inputs - mean) / deviation @ weights[:-1] + weights[-1]
        misses = functional.binary_cross_entropy_with_logits(odds, wanted, reduction="sum")
        return misses + WEIGHT_COST * weights[:-1].square().sum()

    minimise(weights, loss)
    probe = weights.detach()[:-1] / deviation
    bias = -(held @ probe).quantile(1 - FALSE_ALARMS)
    return [float(f"{value:.4g}") for value in [*probe.tolist(), bias.item()]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("data", type=Path, nargs="+", help="lists that it was trained on")
    parser.add_argument("--further", type=Path, required=True, help="as for tools.naming.train")
    parser.add_argument("--work", type=Path, required=True, help="a folder for grids")
    arguments, chooser = parser.parse_args(), random.Random(0)
    photos = [photo for source in arguments.data for photo in read_photos(source)]
    said = " ".join(" ".join(split_words(text)) for photo in photos for text in photo.captions)
    pictures = sample_pictures(arguments.further)
    rare = {own for own in {p.label for p in pictures} if said.count(f" {own}") < RAREST_FAMILIAR}
    groups = {
        "not-photos": [Photo(p.path, ()) for p in pictures if not p.is_photo],
        "rare-things": [Photo(p.path, ()) for p in pictures if p.is_photo and p.label in rare],
    }

    def sampled(name: str, own: list[Photo], count: int) -> Tensor:
        stem = arguments.work / f"{arguments.model.stem}-{name}"
        return gists(chooser.sample(own, min(count, len(own))), arguments.model, stem)

    arguments.work.mkdir(parents=True, exist_ok=True)
    familiar = sampled("familiar", photos, FAMILIAR_PHOTOS)
    probes = [fit_probe(familiar, sampled(*group, PICTURES_A_PROBE)) for group in groups.items()]
    checksum = PREAMBLE.unpack_from(arguments.model.read_bytes())[-1]
    print(f"{checksum:016x} {json.dumps({'probes': probes}, separators=(',', ':'))}")


if __name__ == "__main__":
    main()
