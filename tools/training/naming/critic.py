"""The self-critical pass, with a cost for naming what is not there."""

import random
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean

from caption import Grid

from tools.data.vocabulary import split_words
from tools.training.cider import Cider
from tools.training.naming.mentions import mentions_of
from tools.training.naming.objective import Item, NamingLoss, slots_of
from tools.training.self_critical import CANDIDATES, BeamSampler
from tools.training.trainer import Gradients, Recipe

RECIPE = Recipe(batch=64, learning_rate=1e-4, weight_decay=0, dropout=0, guidance=0.01)
INVENTION_COST = 0.8  # in CIDEr
# Model-labelled pictures are still trained on, or COCO's rewards would wear them away.
REPLAYED, REPLAY_WEIGHT = 16, 0.05


def engine_grid(item: Item) -> Grid:
    cells = item.record["levels"] * item.record["steps"]
    side = round(len(cells) ** 0.5)
    return Grid((side, side, cells.shape[1]), cells.tobytes())


class SelfCritical:
    def __init__(
        self,
        criterion: NamingLoss,
        photos: Sequence[Item],
        labelled: Sequence[Item],
        write_model: Callable[[], Path],
    ) -> None:
        self.criterion, self.labelled, self.sampler = criterion, labelled, BeamSampler(write_model)
        self.photos = [item for item in photos if item.photo.style == 0]
        self.references = [list(map(split_words, item.photo.captions)) for item in self.photos]
        self.cider = Cider(self.references)
        self.items = [at for at, own in enumerate(self.references) if len(own) > 1]

    def cost(self, index: int) -> tuple[int, ...]:
        return (0,)

    def candidates(self, item: Item) -> list[list[str]]:
        found = self.sampler.candidates(engine_grid(item))
        return (found * CANDIDATES)[:CANDIDATES]

    def as_people_say(self, index: int, words: list[str]) -> list[str]:
        """With "dog" for "beagle" where people wrote that, so that knowing more costs nothing."""
        for slot in slots_of(self.criterion.memory, self.photos[index]):
            if slot.entry.category not in ("animal", "plant"):
                continue
            said = [
                (own.is_plural, own.is_exact, reference[own.start : own.end])
                for reference in self.references[index]
                for own in mentions_of(slot.entry, reference)
            ]
            for own in reversed(mentions_of(slot.entry, words)):
                choices = [text for plural, _, text in said if plural == own.is_plural]
                if own.is_exact and choices:
                    usual = max(choices, key=choices.count)
                    words = [*words[: own.start], *usual, *words[own.end :]]
        return words

    def rewards(self, index: int, candidates: list[list[str]]) -> list[float]:
        texts = [self.as_people_say(index, words) for words in candidates]
        invents = [self.criterion.invents(self.photos[index].photo, words) for words in candidates]
        scores = self.cider.scores(texts, self.references[index])
        return [score - INVENTION_COST * own for score, own in zip(scores, invents, strict=True)]

    def gradients(self, recipe: Recipe, indices: list[int], seed: int) -> Gradients:
        items, sentences = [self.photos[index] for index in indices], []
        for index, item in zip(indices, items, strict=True):
            candidates = self.candidates(item)
            rewards = self.rewards(index, candidates)
            for words, reward in zip(candidates, rewards, strict=True):
                sentences.append(self.criterion.sentence(item, words, narrowing=False))
                sentences[-1].weight = reward - fmean(rewards)
        count, loss, gradients = self.criterion.gradients(items, sentences, recipe, seed)

        items = random.Random(seed).choices(self.labelled, k=REPLAYED)
        sentences = [
            self.criterion.sentence(i, split_words(i.photo.captions[0]), True) for i in items
        ]
        more = self.criterion.gradients(items, sentences, recipe, seed)[2]
        return (
            count,
            loss,
            [own + REPLAY_WEIGHT * other for own, other in zip(gradients, more, strict=True)],
        )
