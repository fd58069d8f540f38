"""The naming decoder's losses: cross-entropy, the box loss, and a cost for naming the absent."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from tools.networks.copy_decoder import Batch, CopyDecoder
from tools.networks.dropout import Dropout
from tools.networks.memory import Memory, Retrieval
from tools.training.box_loss import box_loss
from tools.training.naming.examples import Example, Sentence
from tools.training.trainer import Gradients, Recipe

ABSENCE_WEIGHT = 2
# Of slots that are shown without their vector, so that the decoder learns to copy any name.
VECTOR_DROPOUT = 0.15


def mixed_precision() -> torch.autocast:
    return torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported())


def targets_of(sentences: Sequence[Sentence]) -> Tensor:
    return torch.tensor([token for sentence in sentences for token in sentence.tokens[1:]])


@dataclass
class NamingObjective:
    """One of an example's sentences is drawn each time that it is shown."""

    network: CopyDecoder
    memory: Memory
    watched: list[int]  # the tokens that may name something absent
    examples: Sequence[Example]

    def __post_init__(self) -> None:
        self.items = [at for at, own in enumerate(self.examples) if own.sentences]

    def cost(self, index: int) -> tuple[int, ...]:
        return (len(self.examples[index].sentences[0].tokens),)

    def batch(
        self, examples: Sequence[Example], sentences: Sequence[Sentence], noise: Dropout
    ) -> Batch:
        levels = torch.from_numpy(np.stack([own.encoded.record["levels"] for own in examples]))
        steps = torch.from_numpy(np.stack([own.encoded.record["steps"] for own in examples])).mT
        vectors = torch.stack([own.encoded.vector for own in examples])
        features = self.memory.features(Retrieval.stack([own.found for own in examples]))
        if noise.rate > 0:
            width = vectors.shape[1]
            is_shown = torch.rand((*features.shape[:2], 1), generator=noise.generator)
            features[..., :width] = noise(features[..., :width], 0.5) * (is_shown > VECTOR_DROPOUT)
        dtype = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else torch.float
        return Batch(levels.to(dtype), steps, vectors, features, [s.tokens[:-1] for s in sentences])

    @torch.no_grad()
    def mean_loss(self, examples: Sequence[Example]) -> float:
        """The cross-entropy of a word of their first sentences."""
        sentences, quiet = [own.sentences[0] for own in examples], Dropout(0, torch.Generator())
        with mixed_precision():
            logits, _ = self.network(self.batch(examples, sentences, quiet), quiet)
        return functional.cross_entropy(logits, targets_of(sentences)).item()

    def gradients(self, recipe: Recipe, indices: list[int], seed: int) -> Gradients:
        chooser, examples = random.Random(seed), [self.examples[index] for index in indices]
        sentences = [chooser.choice(own.sentences) for own in examples]
        noise = Dropout(recipe.dropout, torch.Generator().manual_seed(seed))
        with mixed_precision():
            logits, maps = self.network(self.batch(examples, sentences, noise), noise)
        lengths = torch.tensor([len(sentence.tokens) - 1 for sentence in sentences])
        targets = targets_of(sentences)

        # One gather, of the right token and then every token that may name something absent.
        watched = torch.tensor(self.watched).expand(len(targets), -1)
        chosen = logits.log_softmax(1).gather(1, torch.cat([targets[:, None], watched], 1))
        word_loss = -chosen[:, 0].sum()
        is_absent = torch.tensor([own.is_absent for own in examples]).repeat_interleave(lengths, 0)
        invented = (chosen[:, 1:].exp() * is_absent * (watched != targets[:, None])).sum(1)
        absence_loss = -ABSENCE_WEIGHT * (1 - 0.99 * invented).log().sum()

        starts = (lengths.cumsum(0) - lengths).tolist()
        named = [
            (start + position, boxes)
            for start, sentence in zip(starts, sentences, strict=True)
            for position, boxes in sentence.boxes.items()
        ]
        side = round(maps.shape[1] ** 0.5)
        loss = word_loss + recipe.guidance * (absence_loss + box_loss(maps, named, side, side))
        gradients = torch.autograd.grad(loss, list(self.network.parameters()))
        return len(targets), word_loss.item(), list(gradients)
