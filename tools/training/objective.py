"""A captioner's training objective, on cached grids and a way to get examples for them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from caption import Grid
from numpy.typing import NDArray
from torch import Tensor

from tools.data.examples import Example
from tools.data.views import View
from tools.networks.decoders import AnyDecoder
from tools.networks.dropout import Dropout
from tools.networks.lstm import LstmDecoder
from tools.training.lstm_loss import lstm_gradients
from tools.training.trainer import Gradients, Recipe
from tools.training.transformer_loss import transformer_gradients


@dataclass
class GridSet:
    views: Sequence[View]
    grids: NDArray[np.float16]
    readable: list[int]

    def engine_grid(self, index: int) -> Grid:
        grid = self.grids[index].astype(np.float32)
        return Grid(grid.shape, grid.tobytes())


@dataclass
class CaptionObjective:
    decoder: AnyDecoder
    data: GridSet
    items: list[int]
    examples: Callable[[list[int], int], list[Example]]  # from photos and a seed

    def cost(self, index: int) -> tuple[int, ...]:
        photo = self.data.views[index].photo
        return photo.style, len(photo.captions)

    def gradients(self, recipe: Recipe, indices: list[int], seed: int) -> Gradients:
        grids = torch.from_numpy(self.data.grids[indices]).float()
        examples = self.examples(indices, seed)
        dropout = Dropout(recipe.dropout, torch.Generator().manual_seed(seed))
        words = sum(len(example.tokens) - 1 for example in examples)
        return words, *decoder_gradients(self.decoder, grids, examples, dropout, recipe.guidance)


def decoder_gradients(
    decoder: AnyDecoder,
    grids: Tensor,
    examples: Sequence[Example],
    dropout: Dropout,
    guidance: float,
) -> tuple[float, list[Tensor]]:
    if isinstance(decoder, LstmDecoder):
        return lstm_gradients(decoder, grids, examples, dropout, guidance)
    return transformer_gradients(decoder, grids, examples, dropout, guidance)
