"""Linear probes that tell unfamiliar pictures from those that a model was trained on."""

import random
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from tools.capfile.model_file import ModelFile
from tools.data.corpus import Photo
from tools.data.further import sample_pictures
from tools.data.grid_cache import cache_grids
from tools.data.views import View
from tools.data.vocabulary import split_words
from tools.networks.grids import unpack_grids
from tools.training.naming.calibrate import minimise
from tools.training.trainer import default_threads

FAMILIAR_PHOTOS, PICTURES_A_PROBE = 2400, 1000
FALSE_ALARMS = 0.01  # of each probe, on familiar photos that it was not fitted to
RAREST_FAMILIAR = 40  # uses of a name in the captions
WEIGHT_COST = 20


def pooled_features(photos: Sequence[Photo], model: Path, stem: Path) -> Tensor:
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


def fit_probes(model: Path, photos: list[Photo], further: Path, work: Path) -> list[list[float]]:
    """One for pictures that are no photos, and one for things that the captions seldom name."""
    chooser = random.Random(0)
    said = " ".join(" ".join(split_words(text)) for photo in photos for text in photo.captions)
    pictures = sample_pictures(further)
    classes = {picture.names for picture in pictures if picture.names}
    rare = {names for names in classes if said.count(f" {names[0]}") < RAREST_FAMILIAR}
    groups = {
        "not-photos": [Photo(p.path, ()) for p in pictures if not p.is_photo],
        "rare-things": [Photo(p.path, ()) for p in pictures if p.is_photo and p.names in rare],
    }

    def sampled(name: str, own: list[Photo], count: int) -> Tensor:
        stem = work / f"{model.stem}-{name}"
        return pooled_features(chooser.sample(own, min(count, len(own))), model, stem)

    work.mkdir(parents=True, exist_ok=True)
    familiar = sampled("familiar", photos, FAMILIAR_PHOTOS)
    return [fit_probe(familiar, sampled(*group, PICTURES_A_PROBE)) for group in groups.items()]
