"""Draws the map of a word that names a box into that box, and spreads it over the middle."""

from collections.abc import Sequence

import torch
from torch import Tensor

from tools.data.corpus import Box

MASS_WEIGHT = 0.3
SHAPE_WEIGHT = 0.2


def box_shapes(boxes: Sequence[Box], rows: int, columns: int) -> tuple[Tensor, Tensor]:
    """How much of each cell the boxes cover, and a map that peaks at their middles."""
    edges = torch.tensor([[box.top, box.bottom, box.left, box.right] for box in boxes])

    def along(start: Tensor, end: Tensor, count: int) -> tuple[Tensor, Tensor]:
        start, end, index = start[:, None] * count, end[:, None] * count, torch.arange(count)
        cover = (torch.minimum(end, index + 1) - torch.maximum(start, index)).clamp(0, 1)
        offset = (2 * index + 1 - start - end) / (end - start).clamp_min(2)
        return cover, cover * torch.exp(-2 * offset**2)

    down, across = along(edges[:, 0], edges[:, 1], rows), along(edges[:, 2], edges[:, 3], columns)
    cover, bump = (
        (y[:, :, None] * x[:, None]).amax(0).flatten() for y, x in zip(down, across, strict=True)
    )
    return cover, bump / bump.sum().clamp_min(1e-9)


def box_loss(
    maps: Tensor, named: Sequence[tuple[int, list[Box]]], rows: int, columns: int
) -> Tensor:
    """`named` pairs some rows of `maps` with their words' boxes."""
    if not named:
        return torch.zeros(())
    covers, bumps = zip(*(box_shapes(boxes, rows, columns) for _, boxes in named), strict=True)
    chosen = maps[[row for row, _ in named]] + 1e-7
    mass = ((chosen * torch.stack(covers)).sum(1) + 1e-6).log().sum()
    return -MASS_WEIGHT * mass - SHAPE_WEIGHT * (torch.stack(bumps) * chosen.log()).sum()
