"""The optimiser's loop: one thread for each slice of a batch, and a checkpoint every minute."""

import math
import random
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from tqdm import tqdm

from tools.decoders import AnyDecoder, decoder_gradients
from tools.examples import Example
from tools.muon import Muon
from tools.noise import Dropout
from tools.views import View
from tools.workspace import Workspace

CHECKPOINT_SECONDS = 60
WARMUP_SHARE = 0.03


@dataclass(frozen=True)
class Recipe:
    batch_photos: int
    learning_rate: float
    weight_decay: float
    dropout: float
    muon: bool = False  # for the layers' matrices; the rest always has AdamW
    guidance: float = 1  # the weight of the losses that shape attention


RECIPES = {
    "adamw": Recipe(batch_photos=64, learning_rate=2e-3, weight_decay=0.1, dropout=0.3),
    "muon": Recipe(batch_photos=128, learning_rate=4e-3, weight_decay=0.2, dropout=0.3, muon=True),
}


@dataclass
class GridSet:
    views: Sequence[View]
    grids: NDArray[np.float16]
    readable: list[int]


@dataclass
class Stage:
    """One run of the optimiser."""

    checkpoint: str
    recipe: Recipe
    photos: list[int]
    epochs: int
    examples: Callable[[list[int], int], list[Example]]  # from photos and a seed
    after_epoch: Callable[[int], None]
    before_step: Callable[[int], None] = lambda step: None


def slice_gradients(
    decoder: AnyDecoder, stage: Stage, data: GridSet, indices: list[int], seed: int
) -> tuple[int, float, list[Tensor]]:
    grids = torch.from_numpy(data.grids[indices]).float()
    examples = stage.examples(indices, seed)
    dropout = Dropout(stage.recipe.dropout, torch.Generator().manual_seed(seed))
    words = sum(len(example.tokens) - 1 for example in examples)
    return words, *decoder_gradients(decoder, grids, examples, dropout, stage.recipe.guidance)


def deal(batch: list[int], views: Sequence[View], threads: int) -> list[list[int]]:
    """Slices with about as many captions each, so that no thread waits long for another."""
    ranked = sorted(batch, key=lambda i: (views[i].photo.style, len(views[i].photo.captions)))
    return [ranked[thread::threads] for thread in range(min(threads, len(batch)))]


def new_optimisers(
    decoder: AnyDecoder, recipe: Recipe, pool: Executor
) -> list[torch.optim.Optimizer]:
    matrices, decayed, vectors = [], [], []
    for name, parameter in decoder.named_parameters():
        if parameter.dim() == 1:
            vectors.append(parameter)
        elif recipe.muon and name.endswith(".weight"):
            matrices.append(parameter)
        else:
            decayed.append(parameter)
    groups = [
        {"params": decayed, "weight_decay": recipe.weight_decay},
        {"params": vectors, "weight_decay": 0},
    ]
    adam = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    return [adam, Muon(matrices, recipe.weight_decay, pool)] if matrices else [adam]


def update(
    decoder: AnyDecoder,
    optimisers: Sequence[torch.optim.Optimizer],
    slices: list[tuple[int, float, list[Tensor]]],
    learning_rate: float,
) -> float:
    """Apply the slices' gradients, and return the loss for each word."""
    counts, losses, slopes = zip(*slices, strict=True)
    for parameter, first, *others in zip(decoder.parameters(), *slopes, strict=True):
        parameter.grad = (sum(others, first) / sum(counts)).contiguous()
    torch.nn.utils.clip_grad_norm_(decoder.parameters(), 1.0)
    for optimiser in optimisers:
        for group in optimiser.param_groups:
            group["lr"] = learning_rate
        optimiser.step()
    return float(sum(losses) / sum(counts))


def run_stage(
    decoder: AnyDecoder, stage: Stage, data: GridSet, work: Workspace, threads: int
) -> None:
    """Continue from the checkpoint. Every random choice is seeded by the step's number."""
    learn, size = partial(slice_gradients, decoder, stage, data), stage.recipe.batch_photos
    steps_an_epoch = math.ceil(len(stage.photos) / size)
    total, done = stage.epochs * steps_an_epoch, 0
    pool = ThreadPoolExecutor(threads, initializer=partial(torch.set_num_threads, 1))
    optimisers = new_optimisers(decoder, stage.recipe, pool)
    if work.has(stage.checkpoint):
        done, weights, *states = work.load(stage.checkpoint)
        decoder.load_state_dict(weights)
        for optimiser, state in zip(optimisers, states, strict=True):
            optimiser.load_state_dict(state)

    saved_at, order = time.monotonic(), []
    with pool, tqdm(desc="training", total=total, initial=done, unit="step", smoothing=0.02) as bar:
        for step in range(done, total):
            epoch, position = divmod(step, steps_an_epoch)
            if step == done or position == 0:
                order = random.Random(epoch).sample(stage.photos, len(stage.photos))
            stage.before_step(step)
            parts = deal(order[position * size : (position + 1) * size], data.views, threads)
            seeds = range(step * threads, (step + 1) * threads)
            slices = list(pool.map(learn, parts, seeds))
            ramp = min((step + 1) / (WARMUP_SHARE * total), 1 - step / total)
            loss = update(decoder, optimisers, slices, stage.recipe.learning_rate * ramp)
            bar.set_postfix_str(f"loss {loss:.2f}", refresh=False)
            bar.update()

            ends_epoch = position + 1 == steps_an_epoch
            if ends_epoch:
                stage.after_epoch(epoch + 1)
            if ends_epoch or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                states = [optimiser.state_dict() for optimiser in optimisers]
                work.save(stage.checkpoint, (step + 1, decoder.state_dict(), *states))
                saved_at = time.monotonic()
