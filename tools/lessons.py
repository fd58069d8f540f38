"""Makes a stage of training out of cached grids and a way to get examples for them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from tools.decoders import AnyDecoder, decoder_gradients
from tools.examples import Example
from tools.noise import Dropout
from tools.trainer import Recipe, Slice
from tools.views import View


@dataclass
class GridSet:
    views: Sequence[View]
    grids: NDArray[np.float16]
    readable: list[int]


@dataclass
class PhotoLessons:
    decoder: AnyDecoder
    data: GridSet
    items: list[int]
    examples: Callable[[list[int], int], list[Example]]  # from photos and a seed

    def effort(self, index: int) -> tuple[int, ...]:
        photo = self.data.views[index].photo
        return photo.style, len(photo.captions)

    def learn(self, recipe: Recipe, indices: list[int], seed: int) -> Slice:
        grids = torch.from_numpy(self.data.grids[indices]).float()
        examples = self.examples(indices, seed)
        dropout = Dropout(recipe.dropout, torch.Generator().manual_seed(seed))
        words = sum(len(example.tokens) - 1 for example in examples)
        return words, *decoder_gradients(self.decoder, grids, examples, dropout, recipe.guidance)
