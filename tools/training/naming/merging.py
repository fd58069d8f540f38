"""Teaches a decoder to say of merged cells what it said of all the cells."""

import copy
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn import functional

from tools.networks.copy_decoder import CopyDecoder
from tools.networks.dropout import Dropout
from tools.training.naming.examples import Example, Sentence
from tools.training.naming.grids import Encoded
from tools.training.naming.objective import NamingObjective, mixed_precision
from tools.training.trainer import Gradients, Recipe

# docs/model-format.md explains these. They were chosen on held-out pictures.
MERGING = {"cells": [196] * 3 + [144] * 3 + [108] * 6, "text": [64] + [12] * 11}
MAP_WEIGHT = 0.3


def divergence(logarithms: Tensor, wanted: Tensor) -> Tensor:
    return functional.kl_div(logarithms, wanted, reduction="sum", log_target=True)


@dataclass
class Imitation:
    """Each example is shown whole to the teacher, and with its merged cells to the pupil."""

    teacher: NamingObjective
    merged: Sequence[Encoded]

    def __post_init__(self) -> None:
        self.items, self.cost = self.teacher.items, self.teacher.cost
        self.pupil: CopyDecoder = copy.deepcopy(self.teacher.network)

    def answer(
        self, network: CopyDecoder, examples: Sequence[Example], sentences: Sequence[Sentence]
    ) -> tuple[Tensor, Tensor]:
        """The logarithms of its words' probabilities, and of its maps."""
        quiet = Dropout(0, torch.Generator())
        with mixed_precision():
            logits, maps = network(self.teacher.batch(examples, sentences, quiet), quiet)
        return logits.log_softmax(1), (maps.float() + 1e-6).log().log_softmax(1)

    def gradients(self, recipe: Recipe, indices: list[int], seed: int) -> Gradients:
        whole = [self.teacher.examples[index] for index in indices]
        merged = [replace(self.teacher.examples[at], encoded=self.merged[at]) for at in indices]
        chooser = random.Random(seed)
        sentences = [chooser.choice(own.sentences) for own in whole]
        with torch.no_grad():
            wanted_words, wanted_maps = self.answer(self.teacher.network, whole, sentences)
        words, maps = self.answer(self.pupil, merged, sentences)
        word_loss = divergence(words, wanted_words)
        loss = word_loss + recipe.guidance * MAP_WEIGHT * divergence(maps, wanted_maps)
        gradients = torch.autograd.grad(loss, list(self.pupil.parameters()))
        return len(words), word_loss.item(), list(gradients)
