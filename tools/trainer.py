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
from tools.examples import make_examples
from tools.forcing import Dropout, gradients
from tools.views import View
from tools.vocabulary import Vocabulary
from tools.workspace import Workspace

CHECKPOINT_SECONDS = 60
BATCH_PHOTOS = 64
LEARNING_RATE = 2e-3
DROPOUT = 0.3
WARMUP_SHARE = 0.03
WEIGHT_DECAY = 0.1


@dataclass
class GridSet:
    views: Sequence[View]
    grids: NDArray[np.float16]
    readable: list[int]


def slice_gradients(
    decoder: Decoder, vocabulary: Vocabulary, data: GridSet, indices: list[int], seed: int
) -> tuple[int, float, list[Tensor]]:
    grids = torch.from_numpy(data.grids[indices]).float()
    examples = make_examples(vocabulary, [data.views[index] for index in indices], seed)
    dropout = Dropout(DROPOUT, torch.Generator().manual_seed(seed))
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


def run_epochs(
    decoder: Decoder,
    vocabulary: Vocabulary,
    data: GridSet,
    epochs: int,
    work: Workspace,
    threads: int,
    after_epoch: Callable[[int], None],
) -> None:
    """Continue from the checkpoint. Every random choice is seeded by the step's number."""
    photos, learn = data.readable, partial(slice_gradients, decoder, vocabulary, data)
    steps_an_epoch = math.ceil(len(photos) / BATCH_PHOTOS)
    total, optimiser, done = epochs * steps_an_epoch, new_optimiser(decoder), 0
    if work.has("checkpoint"):
        done, weights, moments = work.load("checkpoint")
        decoder.load_state_dict(weights)
        optimiser.load_state_dict(moments)

    saved_at, order = time.monotonic(), []
    with (
        ThreadPoolExecutor(threads, initializer=partial(torch.set_num_threads, 1)) as pool,
        tqdm(desc="training", total=total, initial=done, unit="step", smoothing=0.02) as progress,
    ):
        for step in range(done, total):
            epoch, position = divmod(step, steps_an_epoch)
            if step == done or position == 0:
                order = random.Random(epoch).sample(photos, len(photos))
            batch = order[position * BATCH_PHOTOS : (position + 1) * BATCH_PHOTOS]
            parts = deal(batch, data.views, threads)
            seeds = range(step * threads, (step + 1) * threads)
            slices = list(pool.map(learn, parts, seeds))
            ramp = min((step + 1) / (WARMUP_SHARE * total), 1 - step / total)
            loss = update(decoder, optimiser, slices, LEARNING_RATE * ramp)
            progress.set_postfix_str(f"loss {loss:.2f}", refresh=False)
            progress.update()

            ends_epoch = position + 1 == steps_an_epoch
            if ends_epoch:
                after_epoch(epoch + 1)
            if ends_epoch or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                work.save("checkpoint", (step + 1, decoder.state_dict(), optimiser.state_dict()))
                saved_at = time.monotonic()
