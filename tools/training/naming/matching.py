"""Fits the rules by which the text tower judges captions and tags. See docs/checking.md."""

import math
from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path

import torch
from caption import Caption, Captioner, Grid
from torch import Tensor
from torch.nn import functional

from tools.data.nouns import mentioned_labels
from tools.networks.memory import Memory
from tools.training.naming.calibrate import minimise
from tools.training.naming.export import MATCH
from tools.training.naming.grids import Encoded, cells_of, vectors_of

FALSE_ALARMS = 0.035  # of people's captions, which get a match below one half
USUAL_MATCH = 0.9  # of the median one
TAG_PRECISION = 0.94
CAPTIONS_A_PHOTO = 2


def caption_rule(logits: Tensor) -> dict[str, float]:
    """From the logits of people's captions with their own photos."""
    least, usual = logits.quantile(torch.tensor([FALSE_ALARMS, 0.5])).tolist()
    gain = math.log(USUAL_MATCH / (1 - USUAL_MATCH)) / (usual - least)
    return {"gain": gain, "shift": -gain * least}


def tag_trials(model: Path, memory: Memory, photos: Sequence[Encoded]) -> Tensor:
    """A row for each tag that the decoder proposes and that boxes can judge: the logarithm of its
    probability as a word, its name's fit, and whether it has a box."""
    photos = [own for own in photos if own.view.photo.boxes]
    labels = {box.label for own in photos for box in own.view.photo.boxes}
    entries: dict[str, list[int]] = {}
    for at, name in enumerate(own.name for own in memory.entries):
        entries.setdefault(name, []).append(at)
    scores = memory.scores(vectors_of(photos))
    captions = Captioner(model).caption_many(own.view.photo.path for own in photos)
    rows = []
    for own, caption, score, share in zip(
        photos, captions, scores, memory.shares(scores), strict=True
    ):
        assert isinstance(caption, Caption)
        present = {box.label for box in own.view.photo.boxes}
        for text, probability in map(astuple, caption.tags):
            named = mentioned_labels(text.split(), text.count(" "), labels)
            entry = max(entries.get(text, []), key=lambda at: float(share[at]), default=None)
            # The unfitted rule gives over a half to each word, whose probability can be read back.
            if named and entry is not None and max(0.5, share[entry] + 0.02) < probability:
                as_word = math.log(probability / (1 - probability)) - MATCH["tag_shift"]
                fit = float(score[entry] - memory.priors[entry])
                rows.append([as_word, fit, bool(named & present)])
    return torch.tensor(rows)


def tag_rule(trials: Tensor) -> dict[str, float]:
    """Logistic regression, shifted so that the tags over one half have TAG_PRECISION."""
    weights = torch.zeros(3, requires_grad=True)

    def loss() -> Tensor:
        odds = trials[:, :2] @ weights[:2] + weights[2]
        return functional.binary_cross_entropy_with_logits(odds, trials[:, 2])

    minimise(weights, loss)
    odds, order = (trials[:, :2] @ weights.detach()[:2]).sort(descending=True)
    precisions = trials[order, 2].cumsum(0) / torch.arange(1, len(order) + 1)
    least = odds[precisions >= TAG_PRECISION][-1].item()
    return {"tag_word": weights[0].item(), "tag_score": weights[1].item(), "tag_shift": -least}


def caption_logits(model: Path, photos: Sequence[Encoded]) -> Tensor:
    """By the engine's own check, which may merge tokens."""
    engine, matches = Captioner(model), []
    for own in photos:
        cells = cells_of(own.record[None])[0]
        side = math.isqrt(len(cells))
        grid = Grid((side, side, cells.shape[1]), cells.numpy().tobytes())
        texts = own.view.photo.captions[:CAPTIONS_A_PHOTO]
        matches += [engine.caption(grid, explain=text).match for text in texts]
    return torch.tensor(matches).logit(1e-6)


def fitted_rules(model: Path, memory: Memory, photos: Sequence[Encoded]) -> dict[str, float]:
    """`model` has the unfitted rules, and was not trained on the photos."""
    logits, trials = caption_logits(model, photos), tag_trials(model, memory, photos)
    rules = caption_rule(logits) | tag_rule(trials)
    return {name: float(f"{value:.4g}") for name, value in rules.items()}
