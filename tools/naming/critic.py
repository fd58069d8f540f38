"""The self-critical pass, as in tools.self_critical, with a cost for naming what is not there."""

import random
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean

from caption import Captioner, Grid

from tools.cider import Cider
from tools.naming.lessons import Item, Teacher, slots_of
from tools.naming.mentions import mentions_of
from tools.self_critical import CANDIDATES, STEPS_AN_EXPORT
from tools.trainer import Recipe, Slice
from tools.vocabulary import split_words

RECIPE = Recipe(batch=64, learning_rate=1e-4, weight_decay=0, dropout=0, guidance=0.01)
INVENTION_COST = 0.8  # in CIDEr
# Model-labelled pictures go on being taught, or COCO's rewards would wear them away.
REMINDERS, REMINDER_WEIGHT = 16, 0.05


def engine_grid(item: Item) -> Grid:
    cells = item.record["levels"] * item.record["steps"]
    side = round(len(cells) ** 0.5)
    return Grid((side, side, cells.shape[1]), cells.tobytes())


class Critic:
    def __init__(
        self,
        teacher: Teacher,
        photos: Sequence[Item],
        labelled: Sequence[Item],
        write_model: Callable[[], Path],
    ) -> None:
        self.teacher, self.labelled, self.write_model = teacher, labelled, write_model
        self.photos = [item for item in photos if item.photo.style == 0]
        self.references = [list(map(split_words, item.photo.captions)) for item in self.photos]
        self.cider = Cider(self.references)
        self.items = [at for at, own in enumerate(self.references) if len(own) > 1]
        self.model: Path | None = None
        self.engines: dict[int, Captioner] = {}

    def before_step(self, step: int) -> None:
        if step % STEPS_AN_EXPORT == 0 or not self.model:
            self.model, self.engines = self.write_model(), {}

    def effort(self, index: int) -> tuple[int, ...]:
        return (0,)

    def candidates(self, item: Item) -> list[list[str]]:
        if (thread := threading.get_ident()) not in self.engines:
            self.engines[thread] = Captioner(self.model, threads=1)
        best = self.engines[thread].caption(engine_grid(item), beam=CANDIDATES)
        found = [[word.text for word in caption.words] for caption in (best, *best.alternatives)]
        return (found * CANDIDATES)[:CANDIDATES]

    def as_people_say(self, index: int, words: list[str]) -> list[str]:
        """With "dog" for "beagle" where people wrote that, so that knowing more costs nothing."""
        for slot in slots_of(self.teacher.memory, self.photos[index]):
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
        present = {box.label for box in self.photos[index].photo.boxes}
        texts = [self.as_people_say(index, words) for words in candidates]
        invents = [
            bool(present) and any(not own & present for own in self.teacher.labels_in(words))
            for words in candidates
        ]
        scores = self.cider.scores(texts, self.references[index])
        return [score - INVENTION_COST * own for score, own in zip(scores, invents, strict=True)]

    def learn(self, recipe: Recipe, indices: list[int], seed: int) -> Slice:
        items, sentences = [self.photos[index] for index in indices], []
        for index, item in zip(indices, items, strict=True):
            candidates = self.candidates(item)
            rewards = self.rewards(index, candidates)
            for words, reward in zip(candidates, rewards, strict=True):
                sentences.append(self.teacher.sentence(item, words, narrowing=False))
                sentences[-1].weight = reward - fmean(rewards)
        count, loss, slopes = self.teacher.learn(items, sentences, recipe, seed)

        items = random.Random(seed).choices(self.labelled, k=REMINDERS)
        sentences = [
            self.teacher.sentence(i, split_words(i.photo.captions[0]), True) for i in items
        ]
        more = self.teacher.learn(items, sentences, recipe, seed)[2]
        return (
            count,
            loss,
            [own + REMINDER_WEIGHT * other for own, other in zip(slopes, more, strict=True)],
        )
