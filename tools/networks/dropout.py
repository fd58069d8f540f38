"""What training hides from a decoder."""

from dataclasses import dataclass

import torch
from torch import Tensor

from tools.networks.grids import unpack_grids


@dataclass
class Dropout:
    rate: float
    generator: torch.Generator

    def __call__(self, values: Tensor, share: float = 1) -> Tensor:
        rate = self.rate * share
        if rate == 0:
            return values
        return values * ((torch.rand(values.shape, generator=self.generator) >= rate) / (1 - rate))


def read_grids(grids: Tensor, width: int, dropout: Dropout) -> tuple[Tensor, Tensor, Tensor]:
    """Each photo's cells and any summary, its pooled features, and whether its summary is hidden.

    A caption of a region must do without the summary, so some photos are trained without it.
    """
    cells, summaries = unpack_grids(grids, width)
    if summaries is None:
        return cells, cells.mean(1), torch.ones(len(cells), dtype=torch.bool)
    hidden = torch.rand(len(cells), generator=dropout.generator) < dropout.rate / 3
    pooled = summaries.clone()
    pooled[hidden] = cells[hidden].mean(1)
    return torch.cat([cells, summaries[:, None]], 1), pooled, hidden
