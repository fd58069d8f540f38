"""A linear probe on a language model's mean patch, which tells what kind of picture it sees."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from caption import Captioner
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from tools.data.grid_cache import grid_array

DECAY = 0.003
FOLDS = 5


def mean_patches(pictures: Sequence[Path], model: Path, work: Path) -> Tensor:
    """Each is kept under its folder's name and its own, so that a run can resume."""
    engine, means = Captioner(model), []
    for picture in tqdm(pictures, unit="picture"):
        kept = work / picture.parent.name / f"{picture.name}.npy"
        if not kept.exists():
            kept.parent.mkdir(parents=True, exist_ok=True)
            np.save(kept, grid_array(engine.encode(picture)).mean((0, 1)))
        means.append(np.load(kept))
    return torch.from_numpy(np.stack(means))


def fit_probe(means: Tensor, kinds: Tensor) -> tuple[Tensor, Tensor]:
    """The weight and bias of a logistic regression."""
    deviation, centre = torch.std_mean(means, 0)
    inputs, count = (means - centre) / deviation, int(kinds.max()) + 1
    weight = torch.zeros(count, means.shape[1], requires_grad=True)
    bias = torch.zeros(count, requires_grad=True)
    optimiser = torch.optim.LBFGS([weight, bias], max_iter=100, line_search_fn="strong_wolfe")

    def find_loss() -> Tensor:
        optimiser.zero_grad()
        loss = functional.cross_entropy(functional.linear(inputs, weight, bias), kinds)
        loss = loss + DECAY * weight.square().sum()
        torch.autograd.backward(loss)
        return loss

    optimiser.step(find_loss)
    folded = weight.detach() / deviation
    return folded, bias.detach() - folded @ centre


def held_out_choices(means: Tensor, kinds: Tensor) -> Tensor:
    """What the engine would choose for each picture, had it not been fitted to that one."""
    choices, folds = torch.zeros_like(kinds), torch.arange(len(kinds)) % FOLDS
    for fold in range(FOLDS):
        held = folds == fold
        logits = functional.linear(means[held], *fit_probe(means[~held], kinds[~held]))
        share, kind = logits.softmax(1).max(1)
        choices[held] = kind * (share > 0.5)
    return choices
