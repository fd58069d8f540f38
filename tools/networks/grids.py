"""A grid's spare channels hold the photo's summary in slices; see docs/model-format.md."""

import math

import torch
from torch import Tensor
from torch.nn import functional


def pack_grids(tokens: Tensor, rows: int) -> Tensor:
    """From [photos, 1 + cells, width], the summary first, to [photos, rows, columns, channels]."""
    photos, cells, width = len(tokens), tokens.shape[1] - 1, tokens.shape[2]
    slices = functional.pad(tokens[:, 0], (0, math.ceil(width / cells) * cells - width))
    return torch.cat([tokens[:, 1:], slices.view(photos, cells, -1)], 2).view(
        photos, rows, cells // rows, -1
    )


def unpack_grids(grids: Tensor, width: int) -> tuple[Tensor, Tensor | None]:
    """The cells, [photos, cells, width], and the summaries if the grids have them."""
    cells = grids.flatten(1, 2)
    if cells.shape[2] == width:
        return cells, None
    return cells[..., :width], cells[..., width:].flatten(1)[:, :width]
