"""A linear probe that finds prominent writing in a quick captioner's grid."""

import random
import re
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

import torch
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor
from torch.nn import functional

from tools.capfile.model_file import ModelFile
from tools.data.corpus import Photo
from tools.data.grid_cache import cache_grids
from tools.data.views import View
from tools.training.trainer import default_threads

PLAIN_PHOTOS, LETTERED_PICTURES, SIGNS = 900, 400, 100
STRONGEST_CELLS = 6  # as in src/check/text_detector.c
FALSE_ALARMS = 0.02
QUOTES = re.compile(r"that (says|reads)|\bthe words?\b")
MENTIONS = re.compile(r"sign|says|reads|word|writ|letter|text|poster|book|screen|banner|menu")


def letter(photo: Photo, fonts: Sequence[Path], rng: random.Random) -> Image.Image:
    """Some of its caption's words, over the photo, beside it or on a plain ground."""
    width, height = rng.randrange(160, 640), rng.randrange(100, 400)
    is_dark = rng.random() < 0.5

    def colour(dark: bool) -> tuple[int, ...]:
        return tuple(rng.randrange(130) if dark else rng.randrange(150, 256) for _ in range(3))

    picture = Image.new("RGB", (width, height), colour(is_dark))
    if share := rng.choice([0, 0.4, 0.6, 1, 1]):
        shown = Image.open(photo.path).convert("RGB").resize((int(width * share), height))
        picture.paste(shown, (rng.choice([0, width - shown.width]), 0))
    words, size = photo.captions[0].split(), int(min(width, height) * rng.uniform(0.09, 0.25))
    font = ImageFont.truetype(rng.choice(fonts), size)
    left, top = rng.randrange(width // 3), rng.randrange(height * 2 // 3)
    for line in range(rng.randint(1, 4)):
        text = rng.choice([str.upper, str.title])(" ".join(rng.choices(words, k=rng.randint(2, 4))))
        at, outline = (left, top + line * size * 1.2), rng.randrange(2) if share < 1 else 1
        draw = ImageDraw.Draw(picture)
        draw.text(
            at, text, colour(not is_dark), font, stroke_width=outline, stroke_fill=colour(is_dark)
        )
    return picture


def cells_of(photos: Sequence[Photo], model: Path, stem: Path) -> Tensor:
    with redirect_stdout(sys.stderr):
        grids, readable = cache_grids([View(own) for own in photos], model, stem, default_threads())
    width = ModelFile.read(model).header["encoder"].get("width", grids.shape[-1])
    return torch.tensor(grids[readable]).flatten(1, -2)[..., :width].float()


def strength(cells: Tensor, weights: Tensor) -> Tensor:
    return (cells @ weights).topk(STRONGEST_CELLS).values.mean(1)


def fit_probe(plain: Tensor, written: Tensor) -> list[float]:
    """Its threshold is set on a third of the plain photos, which it was not fitted to."""
    held, fitted = plain.tensor_split([len(plain) // 3])
    cells = torch.cat([fitted, written])
    deviation, mean = torch.std_mean(cells.flatten(0, 1), 0)
    cells = cells.sub_(mean).div_(deviation)
    wanted = (torch.arange(len(cells)) >= len(fitted)).float()
    start = functional.normalize(wanted @ cells.mean(1) - (1 - wanted) @ cells.mean(1), dim=0)
    weights, bias = (start / 4).requires_grad_(), torch.zeros(1, requires_grad=True)
    optimiser = torch.optim.Adam([weights], 0.004)
    optimiser.add_param_group({"params": [bias], "lr": 0.1})
    for _ in range(100):
        odds = strength(cells, weights) + bias
        misses = functional.binary_cross_entropy_with_logits(odds, wanted)
        optimiser.zero_grad()
        torch.autograd.backward(misses + 0.1 * weights.square().sum())
        optimiser.step()
    probe = weights.detach() / deviation
    threshold = strength(held, probe).quantile(1 - FALSE_ALARMS)
    return [float(f"{value:.4g}") for value in [*probe.tolist(), -threshold.item()]]


def fit_text_detector(
    model: Path, photos: list[Photo], fonts: Sequence[Path], work: Path
) -> list[float]:
    rng = random.Random(0)
    signs = [photo for photo in photos if any(map(QUOTES.search, photo.captions))]
    plain = [photo for photo in photos if not any(map(MENTIONS.search, photo.captions))]
    work.mkdir(parents=True, exist_ok=True)
    written = rng.sample(signs, min(SIGNS, len(signs)))
    for index, photo in enumerate(rng.sample(plain, LETTERED_PICTURES)):
        letter(photo, fonts, rng).save(work / f"{index}.jpg", quality=90)
        written.append(Photo(work / f"{index}.jpg", ()))
    return fit_probe(
        cells_of(rng.sample(plain, PLAIN_PHOTOS), model, work / f"{model.stem}-plain"),
        cells_of(written, model, work / f"{model.stem}-written"),
    )
