"""The losses of the naming decoder, on captions that people or templates wrote."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from tools.data.corpus import Box, Photo
from tools.data.examples import MOST_WORDS
from tools.data.nouns import mentioned_labels, named_boxes
from tools.data.vocabulary import END, FIRST_START, Vocabulary, split_words
from tools.networks.copy_decoder import Batch, CopyDecoder
from tools.networks.dropout import Dropout
from tools.networks.memory import Memory, Retrieval
from tools.training.box_loss import box_loss
from tools.training.naming.spelling import Slot, name_tokens, spell
from tools.training.trainer import Gradients, Recipe

ABSENCE_WEIGHT = 2
# Of slots that are shown without their vector, so that the decoder learns to copy any name.
VECTOR_DROPOUT = 0.15


@dataclass
class Item:
    photo: Photo
    record: NDArray[Any]  # its grid
    vector: Tensor
    found: Retrieval


@dataclass
class Sentence:
    tokens: list[int]  # from the start token on
    boxes: dict[int, list[Box]] = field(default_factory=dict)  # by the position of their token
    weight: float = 1.0


def slots_of(memory: Memory, item: Item) -> list[Slot]:
    found = zip(item.found.entries.tolist(), item.found.shares.tolist(), strict=True)
    return [Slot(memory.entries[entry], share) for entry, share in found]


@dataclass
class NamingLoss:
    """Cross-entropy, the box loss, and a cost for words that name a thing with no box."""

    network: CopyDecoder
    vocabulary: Vocabulary
    memory: Memory
    labels: frozenset[str]

    def labels_in(self, words: Sequence[str]) -> list[set[str]]:
        """For each word that names a labelled thing, the labels that it may mean."""
        found = (mentioned_labels(words, at, self.labels) for at in range(len(words)))
        return [labels for labels in found if labels]

    def invents(self, photo: Photo, words: Sequence[str]) -> bool:
        """Whether the words name a labelled thing that is not among the photo's boxes."""
        present = {box.label for box in photo.boxes}
        return bool(present) and any(not own & present for own in self.labels_in(words))

    @cached_property
    def naming_tokens(self) -> dict[int, set[str]]:
        named = {token: self.labels_in([word]) for token, word in enumerate(self.vocabulary.words)}
        return {token: labels[0] for token, labels in named.items() if labels}

    def absent_tokens(self, item: Item) -> list[int]:
        """Those that name a thing which neither the photo's boxes nor its captions have."""
        present = {box.label for box in item.photo.boxes}
        said = {word for caption in item.photo.captions for word in split_words(caption)}
        if not present:
            return []
        words, absent = self.vocabulary.words, []
        for token, labels in self.naming_tokens.items():
            if not labels & present and words[token] not in said:
                absent.append(token)
        for name, token in name_tokens(self.vocabulary, slots_of(self.memory, item)).items():
            own = [t for t in self.vocabulary.encode(name.split()) if t in absent]
            absent += [token] * bool(own)
        return absent

    def sentence(self, item: Item, words: list[str], narrowing: bool) -> Sentence:
        spelt = spell(self.vocabulary, words, slots_of(self.memory, item), narrowing)
        tokens = [FIRST_START + item.photo.style, *spelt.tokens, END][: MOST_WORDS + 2]
        boxes = {spelt.places[at]: own for at, own in named_boxes(words, item.photo.boxes).items()}
        return Sentence(tokens, {at: own for at, own in boxes.items() if at < len(tokens) - 1})

    def batch(self, items: Sequence[Item], sentences: Sequence[Sentence], noise: Dropout) -> Batch:
        levels = torch.from_numpy(np.stack([item.record["levels"] for item in items]))
        steps = torch.from_numpy(np.stack([item.record["steps"] for item in items])).mT
        vectors = torch.stack([item.vector for item in items])
        features = self.memory.features(Retrieval.stack([item.found for item in items]))
        if noise.rate > 0:
            width = vectors.shape[1]
            is_shown = torch.rand((*features.shape[:2], 1), generator=noise.generator)
            features[..., :width] = noise(features[..., :width], 0.5) * (is_shown > VECTOR_DROPOUT)
        dtype = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else torch.float
        return Batch(levels.to(dtype), steps, vectors, features, [s.tokens[:-1] for s in sentences])

    def gradients(
        self, items: Sequence[Item], sentences: Sequence[Sentence], recipe: Recipe, seed: int
    ) -> Gradients:
        """Each item has an equal run of the sentences."""
        noise = Dropout(recipe.dropout, torch.Generator().manual_seed(seed))
        with torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported()):
            logits, maps = self.network(self.batch(items, sentences, noise), noise)
        lengths = torch.tensor([len(sentence.tokens) - 1 for sentence in sentences])
        targets = torch.tensor([token for sentence in sentences for token in sentence.tokens[1:]])
        weights = torch.tensor([s.weight for s in sentences]).repeat_interleave(lengths)
        owners = (
            torch.arange(len(sentences)).repeat_interleave(lengths) * len(items) // len(sentences)
        )

        # One gather, of the right token and then every token that may name something absent.
        watched = [*self.naming_tokens, *range(self.network.first_name, logits.shape[1])]
        columns = torch.cat([targets[:, None], torch.tensor(watched).expand(len(targets), -1)], 1)
        chosen = logits.log_softmax(1).gather(1, columns)
        word_loss = -(chosen[:, 0] * weights).sum()
        absences = (set(self.absent_tokens(item)) for item in items)
        is_absent = torch.tensor([[token in own for token in watched] for own in absences])
        invented = (
            chosen[:, 1:].exp() * is_absent[owners] * (columns[:, 1:] != columns[:, :1])
        ).sum(1)
        absence_loss = -ABSENCE_WEIGHT * (1 - 0.99 * invented).log().sum()

        starts = (lengths.cumsum(0) - lengths).tolist()
        named = [
            (start + position, boxes)
            for start, sentence in zip(starts, sentences, strict=True)
            for position, boxes in sentence.boxes.items()
        ]
        side = round(maps.shape[1] ** 0.5)
        loss = word_loss + recipe.guidance * (absence_loss + box_loss(maps, named, side, side))
        return (
            len(targets),
            word_loss.item(),
            list(torch.autograd.grad(loss, list(self.network.parameters()))),
        )


class NamingObjective:
    """Every caption in the first style, and one of each other photo, is an example."""

    def __init__(self, criterion: NamingLoss, photos: Sequence[Item]) -> None:
        self.criterion = criterion
        self.choices: list[tuple[Item, Sequence[str]]] = []
        for item in photos:
            captions = item.photo.captions
            groups = [captions] if item.photo.style else [(text,) for text in captions]
            self.choices += [(item, group) for group in groups]
        self.items = list(range(len(self.choices)))

    def cost(self, index: int) -> tuple[int, ...]:
        return (len(self.choices[index][1][0]),)

    def gradients(self, recipe: Recipe, indices: list[int], seed: int) -> Gradients:
        chooser, chosen = random.Random(seed), [self.choices[index] for index in indices]
        sentences = [
            self.criterion.sentence(item, split_words(chooser.choice(captions)), narrowing=True)
            for item, captions in chosen
        ]
        return self.criterion.gradients([item for item, _ in chosen], sentences, recipe, seed)
