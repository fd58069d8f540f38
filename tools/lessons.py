"""What the decoder learns from: people's captions, and then its own, weighted by their CIDEr."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor

from tools.cider import Cider
from tools.decoder import Decoder
from tools.forcing import Example
from tools.nouns import named_boxes
from tools.views import View
from tools.vocabulary import END, FIRST_START, UNKNOWN, Vocabulary, split_words

MOST_WORDS = 17
SAMPLES = 5
FEWEST_REFERENCES = 3


class Lesson(Protocol):
    def suits(self, view: View) -> bool: ...

    def examples(self, views: Sequence[View], grids: Tensor, seed: int) -> list[Example]: ...


def references(view: View) -> list[list[str]]:
    return [split_words(caption) for caption in view.photo.captions]


def make_example(vocabulary: Vocabulary, photo: int, view: View, words: Sequence[str]) -> Example:
    tokens = [FIRST_START + view.photo.style, *vocabulary.encode(words), END][: MOST_WORDS + 2]
    return Example(photo, tokens, named_boxes(words[:MOST_WORDS], view.boxes()))


@dataclass
class Imitation:
    vocabulary: Vocabulary

    def suits(self, view: View) -> bool:
        return True

    def examples(self, views: Sequence[View], grids: Tensor, seed: int) -> list[Example]:
        chooser, examples = random.Random(seed), []
        for photo, view in enumerate(views):
            captions = references(view)
            if view.photo.style > 0:
                captions = [chooser.choice(captions)]
            examples += [make_example(self.vocabulary, photo, view, words) for words in captions]
        return examples


class SelfCritique:
    """Rennie et al. 2017, with the photo's other samples as the baseline (Luo 2020)."""

    def __init__(self, vocabulary: Vocabulary, decoder: Decoder, views: Sequence[View]) -> None:
        self.vocabulary, self.decoder = vocabulary, decoder
        self.dangling = set(vocabulary.dangling)
        self.cider = Cider([references(view) for view in views if self.suits(view)])

    def suits(self, view: View) -> bool:
        return view.photo.style == 0 and len(view.photo.captions) >= FEWEST_REFERENCES

    @torch.no_grad()
    def sample(self, grids: Tensor, seed: int) -> list[list[str]]:
        generator = torch.Generator().manual_seed(seed)
        cells = grids.flatten(1, 2)
        keys, state = self.decoder.begin(cells)
        state = state.select(torch.arange(len(cells)).repeat_interleave(SAMPLES))
        tokens = torch.full((len(cells) * SAMPLES,), FIRST_START)
        drawn = torch.zeros(len(tokens), 0, dtype=torch.long)
        while drawn.shape[1] <= MOST_WORDS and not (drawn == END).any(1).all():
            logits, _, state = self.decoder.step(tokens, cells, keys, state)
            logits[:, UNKNOWN : FIRST_START + self.vocabulary.styles] = -torch.inf
            ladder = logits.softmax(1).cumsum(1)
            draws = torch.rand(len(ladder), 1, generator=generator) * ladder[:, -1:]
            tokens = torch.searchsorted(ladder, draws)[:, 0]
            drawn = torch.cat([drawn, tokens[:, None]], dim=1)
        rows = [[*row, END] for row in drawn.tolist()]
        return [[self.vocabulary.words[token] for token in row[: row.index(END)]] for row in rows]

    def is_whole(self, words: Sequence[str]) -> bool:
        return 0 < len(words) <= MOST_WORDS and words[-1] not in self.dangling

    def examples(self, views: Sequence[View], grids: Tensor, seed: int) -> list[Example]:
        sentences, examples = self.sample(grids, seed), []
        for photo, view in enumerate(views):
            own = sentences[photo * SAMPLES : (photo + 1) * SAMPLES]
            scores = self.cider.scores(own, references(view))
            # CIDEr alone rewards endings such as "with a".
            rewards = [s * self.is_whole(words) for s, words in zip(scores, own, strict=True)]
            for words, reward in zip(own, rewards, strict=True):
                example = make_example(self.vocabulary, photo, view, words)
                example.weight = reward - (sum(rewards) - reward) / (SAMPLES - 1)
                examples.append(example)
        return examples
