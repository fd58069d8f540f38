"""The optimiser's loop: one thread for each slice of a batch, and a checkpoint every minute."""

import math
import random
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from tqdm import tqdm

from tools.decoder import Decoder
from tools.forcing import Dropout, gradients
from tools.lessons import Lesson
from tools.views import View
from tools.workspace import Workspace

CHECKPOINT_SECONDS = 60
WARMUP_SHARE = 0.03
WEIGHT_DECAY = 0.1


@dataclass
class GridSet:
    views: Sequence[View]
    grids: NDArray[np.float16]
    readable: list[int]


@dataclass
class Phase:
    name: str
    lesson: Lesson
    epochs: int
    learning_rate: float
    dropout: float
    batch_photos: int


def slice_gradients(
    decoder: Decoder, data: GridSet, phase: Phase, indices: list[int], seed: int
) -> tuple[int, float, list[Tensor]]:
    grids = torch.from_numpy(data.grids[indices]).float()
    examples = phase.lesson.examples([data.views[index] for index in indices], grids, seed)
    dropout = Dropout(phase.dropout, torch.Generator().manual_seed(seed))
    words = sum(len(example.tokens) - 1 for example in examples)
    return words, *gradients(decoder, grids, examples, dropout)


def deal(batch: list[int], views: Sequence[View], threads: int) -> list[list[int]]:
    """Slices with about as many captions each, so that no thread waits long for another."""
    ranked = sorted(batch, key=lambda i: (views[i].photo.style, len(views[i].photo.captions)))
    return [ranked[thread::threads] for thread in range(min(threads, len(batch)))]


def new_optimiser(decoder: Decoder) -> torch.optim.Optimizer:
    groups = [
        {"params": [p for p in decoder.parameters() if p.dim() > 1], "weight_decay": WEIGHT_DECAY},
        {"params": [p for p in decoder.parameters() if p.dim() == 1], "weight_decay": 0},
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)


def update(
    decoder: Decoder,
    optimiser: torch.optim.Optimizer,
    slices: list[tuple[int, float, list[Tensor]]],
    learning_rate: float,
) -> float:
    """Apply the slices' gradients, and return the loss for each word."""
    counts, losses, slopes = zip(*slices, strict=True)
    for parameter, first, *others in zip(decoder.parameters(), *slopes, strict=True):
        parameter.grad = (sum(others, first) / sum(counts)).contiguous()
    torch.nn.utils.clip_grad_norm_(decoder.parameters(), 1.0)
    for group in optimiser.param_groups:
        group["lr"] = learning_rate
    optimiser.step()
    return float(sum(losses) / sum(counts))


def run_phase(
    decoder: Decoder,
    data: GridSet,
    phase: Phase,
    work: Workspace,
    threads: int,
    after_epoch: Callable[[str], None],
) -> None:
    """Continue from the phase's checkpoint. Every random choice is seeded by the step's number."""
    photos = [index for index in data.readable if phase.lesson.suits(data.views[index])]
    steps_an_epoch = math.ceil(len(photos) / phase.batch_photos)
    total, optimiser, done = phase.epochs * steps_an_epoch, new_optimiser(decoder), 0
    if work.has(phase.name):
        done, weights, moments = work.load(phase.name)
        decoder.load_state_dict(weights)
        optimiser.load_state_dict(moments)

    saved_at, order = time.monotonic(), []
    with (
        ThreadPoolExecutor(threads, initializer=partial(torch.set_num_threads, 1)) as pool,
        tqdm(desc=phase.name, total=total, initial=done, unit="step", smoothing=0.02) as progress,
    ):
        for step in range(done, total):
            epoch, position = divmod(step, steps_an_epoch)
            if step == done or position == 0:
                order = random.Random(epoch).sample(photos, len(photos))
            batch = order[position * phase.batch_photos : (position + 1) * phase.batch_photos]
            parts = deal(batch, data.views, threads)
            seeds = range(step * threads, (step + 1) * threads)
            slices = list(pool.map(partial(slice_gradients, decoder, data, phase), parts, seeds))
            ramp = min((step + 1) / (WARMUP_SHARE * total), 1 - step / total)
            loss = update(decoder, optimiser, slices, phase.learning_rate * ramp)
            progress.set_postfix_str(f"loss {loss:.2f}", refresh=False)
            progress.update()

            ends_epoch = position + 1 == steps_an_epoch
            if ends_epoch:
                after_epoch(f"{phase.name} epoch {epoch + 1}")
            if ends_epoch or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                work.save(phase.name, (step + 1, decoder.state_dict(), optimiser.state_dict()))
                saved_at = time.monotonic()
