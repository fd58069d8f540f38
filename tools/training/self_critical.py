"""Self-critical training (Rennie et al. 2017) on a beam's candidates (Cornia et al. 2020).

The engine proposes them, so all keep its sentence rules, and no fragment can earn a reward.
"""

import threading
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

from caption import Captioner, Grid

from tools.data.examples import Example
from tools.data.nouns import named_boxes
from tools.data.vocabulary import END, FIRST_START, Vocabulary, split_words
from tools.training.cider import Cider
from tools.training.objective import GridSet
from tools.training.trainer import Recipe

RECIPE = Recipe(batch=64, learning_rate=1e-4, weight_decay=0, dropout=0, guidance=0.01)
CANDIDATES = 5
STEPS_AN_EXPORT = 8


class BeamSampler:
    """Candidates from the engine, on a model file that follows training every few steps."""

    def __init__(self, write_model: Callable[[], Path]) -> None:
        self.write_model = write_model
        self.model: Path | None = None
        self.engines: dict[int, Captioner] = {}

    def before_step(self, step: int) -> None:
        if step % STEPS_AN_EXPORT == 0 or not self.model:
            self.model, self.engines = self.write_model(), {}

    def candidates(self, grid: Grid) -> list[list[str]]:
        if (thread := threading.get_ident()) not in self.engines:
            self.engines[thread] = Captioner(self.model, threads=1)
        best = self.engines[thread].caption(grid, beam=CANDIDATES)
        return [[word.text for word in caption.words] for caption in (best, *best.alternatives)]


class SelfCritical:
    def __init__(
        self, vocabulary: Vocabulary, data: GridSet, write_model: Callable[[], Path]
    ) -> None:
        self.vocabulary, self.data, self.sampler = vocabulary, data, BeamSampler(write_model)
        self.references = {
            index: [split_words(text) for text in data.views[index].photo.captions]
            for index in data.readable
            if data.views[index].photo.style == 0
        }
        self.cider = Cider(list(self.references.values()))
        # One reference is a noisy judge, so it serves only where no photo has more.
        self.photos = [i for i, own in self.references.items() if len(own) > 1] or [
            *self.references
        ]

    def examples(self, indices: list[int], seed: int) -> list[Example]:
        """Each candidate, weighted by how far its CIDEr lies above those of the others."""
        examples = []
        for photo, index in enumerate(indices):
            candidates = self.sampler.candidates(self.data.engine_grid(index))
            rewards = self.cider.scores(candidates, self.references[index])
            for words, reward in zip(candidates, rewards, strict=True):
                tokens = [FIRST_START, *self.vocabulary.encode(words), END]
                boxes = named_boxes(words, self.data.views[index].boxes())
                examples.append(Example(photo, tokens, boxes, reward - fmean(rewards)))
        return examples
