"""Fits the memory to pictures: which names come up wrongly, and what a plain photo looks like."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional

from tools.data.corpus import Photo
from tools.data.further import Picture
from tools.data.vocabulary import split_words
from tools.networks.memory import SHARPNESS, Memory
from tools.training.naming.embed import with_rule_penalties
from tools.training.naming.mentions import LONGEST_PHRASE, phrases_of

CANDIDATES = 64
# What a narrower name is worth where people wrote a broader one. They seldom know a species, but
# would have said "flush toilet" if it mattered.
NARROWER_LIFE, NARROWER_THING = 0.7, 0.2
UNSAID, WRONG = 0.02, 0.001  # captions leave much out, where a class name does not
SUBJECT_COST, PENALTY_COST, PHOTO_COST = 25, 0.5, 1.0


def said_phrases(texts: Sequence[str]) -> set[str]:
    return {
        " ".join(words[start : start + length])
        for words in map(split_words, texts)
        for start in range(len(words))
        for length in range(1, LONGEST_PHRASE + 1)
    }


def worth_of(memory: Memory, index: int, said: set[str]) -> float:
    entry = memory.entries[index]
    phrases = phrases_of(entry)
    found = [phrases[phrase][1] for phrase in phrases.keys() & said]
    if not found or any(found):
        return 1 if found else 0
    return NARROWER_LIFE if entry.category in ("animal", "plant") else NARROWER_THING


def minimise(parameter: Tensor, loss_of: Callable[[], Tensor]) -> None:
    optimiser = torch.optim.LBFGS([parameter], max_iter=60, line_search_fn="strong_wolfe")

    def step() -> Tensor:
        optimiser.zero_grad()
        loss = loss_of()
        loss.backward()
        return loss

    with torch.enable_grad():
        optimiser.step(step)


def candidates_of(
    memory: Memory, photos: Tensor, texts: Sequence[Sequence[str]], unsaid: float
) -> tuple[Tensor, Tensor, Tensor]:
    """Each photo's best things: their entries, their scores and the logarithms of their worth."""
    parts = [memory.scores(part)[:, memory.kinds :].topk(CANDIDATES) for part in photos.split(512)]
    candidates = torch.cat([part.indices for part in parts]) + memory.kinds
    rows = zip(candidates.tolist(), map(said_phrases, texts), strict=True)
    worths = torch.tensor([[worth_of(memory, at, said) for at in row] for row, said in rows])
    return candidates, torch.cat([part.values for part in parts]), worths.clamp_min(unsaid).log()


def misses(scores: Tensor, worths: Tensor) -> Tensor:
    return (scores.logsumexp(1) - (scores + worths).logsumexp(1)).sum()


def with_subject_prior(memory: Memory, pictures: Tensor, names: Sequence[Sequence[str]]) -> Memory:
    """Learns what sort of name a picture's subject has. No name has a weight of its own, so this
    carries over to those that no picture showed."""
    candidates, scores, worths = candidates_of(memory, pictures, names, WRONG)
    spaces = torch.tensor([[entry.name.count(" "), entry.parent >= 0] for entry in memory.entries])
    features = torch.cat([10 * memory.vectors, memory.traits, 2 * spaces], 1)
    features[: memory.kinds] = 0
    weights = torch.zeros(features.shape[1], requires_grad=True)

    def loss() -> Tensor:
        moved = scores + (features @ weights)[candidates]
        return misses(moved, worths) + SUBJECT_COST * weights.square().sum()

    minimise(weights, loss)
    change = features @ weights.detach()
    change[memory.kinds :] -= change[memory.kinds :].mean()
    return replace(memory, priors=memory.priors + change)


def with_penalties(memory: Memory, photos: Tensor, texts: Sequence[Sequence[str]]) -> Memory:
    """Lowers the prior of names that win on photos whose texts do not bear them out.

    None is raised, or what the corpus has would crowd out what it lacks.
    """
    candidates, scores, worths = candidates_of(memory, photos, texts, UNSAID)
    roots = torch.full((len(memory.entries),), 0.3, requires_grad=True)

    def loss() -> Tensor:
        lowered = scores - roots.square()[candidates]
        return misses(lowered, worths) + PENALTY_COST * roots.pow(4).sum()

    minimise(roots, loss)
    return replace(memory, priors=memory.priors - roots.detach().square())


def with_plain_photo(memory: Memory, pictures: Tensor, is_photo: Tensor) -> Memory:
    """No text matches photos in general as well as "a map" matches maps, so entry 0 is fitted."""
    scores = SHARPNESS * pictures @ memory.vectors[: memory.kinds].T + memory.priors[: memory.kinds]
    odds = scores[:, 0] - scores[:, 1:].logsumexp(1)
    weights = torch.where(is_photo, 1, is_photo.sum() / (~is_photo).sum() / 2)
    change = torch.zeros(pictures.shape[1] + 1, requires_grad=True)

    def loss() -> Tensor:
        moved = odds + 10 * pictures @ change[:-1] + change[-1]
        errors = functional.binary_cross_entropy_with_logits(
            moved, is_photo.float(), weights, reduction="sum"
        )
        return errors + PHOTO_COST * change[:-1].square().sum()

    minimise(change, loss)
    vectors, priors = memory.vectors.clone(), memory.priors.clone()
    vectors[0] += 10 * change.detach()[:-1] / SHARPNESS
    priors[0] += change.detach()[-1]
    return replace(memory, vectors=vectors, priors=priors)


def fitted(
    memory: Memory,
    photos: Sequence[tuple[Photo, Tensor]],
    further: Sequence[tuple[Picture, Tensor]],
) -> Memory:
    """Each comes with its vector."""
    subjects = [(own.names, vector) for own, vector in further if own.names and own.is_photo]
    texts, vectors = zip(*subjects, strict=True)
    memory = with_subject_prior(memory, torch.stack(vectors), texts)

    # Only several captions say enough to show that a name is wrong.
    rich = [
        ((*photo.captions, *(box.label for box in photo.boxes)), vector)
        for photo, vector in photos
        if len(photo.captions) > 1
    ]
    texts, vectors = zip(*subjects, *rich, strict=True)
    memory = with_penalties(memory, torch.stack(vectors), texts)

    is_photo = torch.tensor([True] * len(rich) + [own.is_photo for own, _ in further])
    seen = torch.stack([vector for _, vector in [*rich, *further]])
    return with_plain_photo(with_rule_penalties(memory), seen, is_photo)
