"""The optimiser's loop: one thread for each slice of a batch, and a checkpoint every minute."""

import ctypes
import hashlib
import math
import os
import random
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import torch
from torch import Tensor, nn
from tqdm import tqdm

from tools.errors import CorpusError, TrainingError
from tools.training.muon import Muon
from tools.training.workspace import Workspace

CHECKPOINT_SECONDS = 60
WARMUP_SHARE = 0.03
M_TRIM_THRESHOLD, M_MMAP_MAX, M_ARENA_MAX = -1, -4, -8  # from glibc's malloc.h

Gradients = tuple[int, float, list[Tensor]]  # words, their summed loss, and the gradients


@dataclass(frozen=True)
class Recipe:
    batch: int
    learning_rate: float
    weight_decay: float
    dropout: float
    muon: bool = False  # for the layers' matrices; the rest always has AdamW
    guidance: float = 1  # the weight of the losses that shape attention


RECIPES = {
    "adamw": Recipe(batch=64, learning_rate=2e-3, weight_decay=0.1, dropout=0.3),
    "muon": Recipe(batch=128, learning_rate=4e-3, weight_decay=0.2, dropout=0.3, muon=True),
}


class Objective(Protocol):
    """What a stage minimises: items to draw batches from, and their gradients."""

    items: list[int]

    def cost(self, index: int) -> tuple[int, ...]:
        """Ranks items by the time that they take."""

    def gradients(self, recipe: Recipe, indices: list[int], seed: int) -> Gradients: ...


@dataclass
class Stage:
    """One run of the optimiser."""

    checkpoint: str
    recipe: Recipe
    objective: Objective
    epochs: int
    after_epoch: Callable[[int], None]
    before_step: Callable[[int], None] = lambda step: None


def default_threads() -> int:
    return min(8, len(os.sched_getaffinity(0)))


def digest(items: Sequence[object]) -> str:
    return hashlib.sha256(repr(items).encode()).hexdigest()


def keep_freed_memory() -> None:
    """Otherwise each large temporary tensor is mapped afresh, and pays for its page faults."""
    for setting, value in ((M_MMAP_MAX, 0), (M_TRIM_THRESHOLD, 1 << 30), (M_ARENA_MAX, 1)):
        ctypes.CDLL(None).mallopt(setting, value)


@contextmanager
def training_command() -> Iterator[None]:
    """Sets the process up for training, and turns its failures into one line."""
    keep_freed_memory()
    try:
        yield
    except (CorpusError, TrainingError, OSError) as error:
        sys.exit(f"train: {error}")
    except KeyboardInterrupt:
        sys.exit("train: interrupted; run the same command to resume")


def split_batch(batch: list[int], objective: Objective, threads: int) -> list[list[int]]:
    """Slices of about equal cost, so that no thread waits long for another."""
    ranked = sorted(batch, key=objective.cost)
    return [ranked[thread::threads] for thread in range(min(threads, len(batch)))]


def new_optimisers(model: nn.Module, recipe: Recipe, pool: Executor) -> list[torch.optim.Optimizer]:
    matrices, decayed, vectors = [], [], []
    for name, parameter in model.named_parameters():
        if parameter.dim() == 1:
            vectors.append(parameter)
        elif recipe.muon and "weight" in name:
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
    model: nn.Module,
    optimisers: Sequence[torch.optim.Optimizer],
    slices: list[Gradients],
    learning_rate: float,
) -> float:
    """Apply the slices' gradients, and return the loss for each word."""
    counts, losses, gradients = zip(*slices, strict=True)
    for parameter, first, *others in zip(model.parameters(), *gradients, strict=True):
        parameter.grad = (sum(others, first) / sum(counts)).contiguous()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    for optimiser in optimisers:
        for group in optimiser.param_groups:
            group["lr"] = learning_rate
        optimiser.step()
    return float(sum(losses) / sum(counts))


def run_stage(model: nn.Module, stage: Stage, work: Workspace, threads: int) -> None:
    """Continue from the checkpoint. Every random choice is seeded by the step's number."""
    backward, size = partial(stage.objective.gradients, stage.recipe), stage.recipe.batch
    steps_an_epoch = math.ceil(len(stage.objective.items) / size)
    total, done = stage.epochs * steps_an_epoch, 0
    pool = ThreadPoolExecutor(threads, initializer=partial(torch.set_num_threads, 1))
    optimisers = new_optimisers(model, stage.recipe, pool)
    if work.has(stage.checkpoint):
        done, weights, *states = work.load(stage.checkpoint)
        model.load_state_dict(weights)
        for optimiser, state in zip(optimisers, states, strict=True):
            optimiser.load_state_dict(state)

    saved_at, order = time.monotonic(), []
    with pool, tqdm(desc="training", total=total, initial=done, unit="step", smoothing=0.02) as bar:
        for step in range(done, total):
            epoch, position = divmod(step, steps_an_epoch)
            if step == done or position == 0:
                order = random.Random(epoch).sample(
                    stage.objective.items, len(stage.objective.items)
                )
            stage.before_step(step)
            parts = split_batch(
                order[position * size : (position + 1) * size], stage.objective, threads
            )
            seeds = range(step * threads, (step + 1) * threads)
            slices = list(pool.map(backward, parts, seeds))
            ramp = min((step + 1) / (WARMUP_SHARE * total), 1 - step / total)
            loss = update(model, optimisers, slices, stage.recipe.learning_rate * ramp)
            bar.set_postfix_str(f"loss {loss:.2f}", refresh=False)
            bar.update()

            ends_epoch = position + 1 == steps_an_epoch
            if ends_epoch:
                stage.after_epoch(epoch + 1)
            if ends_epoch or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                states = [optimiser.state_dict() for optimiser in optimisers]
                work.save(stage.checkpoint, (step + 1, model.state_dict(), *states))
                saved_at = time.monotonic()
