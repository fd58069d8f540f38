"""Rounds weights to int8 so that AVX2's 16-bit partial sums cannot overflow.

The kernel multiplies bytes by adjacent pairs of weights and adds `span` such pairs, four weights
apart, in 16 bits. That is exact when, in each such lane, the positive weights sum to at most 128
and the negative ones to at least -128.
"""

import torch
from torch import Tensor
from torch.nn import functional

LANE_BUDGET = 128
DAMPING = 0.05
COLUMN_BLOCK = 128  # a multiple of every lane's reach


def pad_columns(matrix: Tensor, multiple: int) -> Tensor:
    return functional.pad(matrix, (0, -matrix.shape[-1] % multiple))


def lane_loads(weight: Tensor, span: int) -> Tensor:
    """[rows, lanes]: the larger of each lane's positive sum and negated negative sum."""
    lanes = weight.reshape(len(weight), -1, span, 2, 2)
    loads = torch.maximum(lanes.clamp_min(0).sum((2, 4)), -lanes.clamp_max(0).sum((2, 4)))
    return loads.flatten(1)


def error_feedback(covariance: Tensor) -> Tensor:
    """Row k spreads column k's rounding error over later columns (GPTQ, Frantar et al. 2022)."""
    ridge = DAMPING * covariance.diagonal().mean() + 1e-8
    damped = covariance + ridge * torch.eye(len(covariance))
    factor = torch.linalg.cholesky(damped.flip(0, 1)).flip(0, 1)
    inverse: Tensor = torch.linalg.solve_triangular(factor, torch.eye(len(factor)), upper=True)
    return inverse / inverse.diagonal()[:, None]


def round_weights(
    weight: Tensor, span: int, covariance: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """Whole weights and a scale a row. The inputs' covariance lets errors cancel each other."""
    scale = (lane_loads(weight, span).amax(1) / (LANE_BUDGET - 1)).clamp_min(1e-20)
    wanted = (weight / scale[:, None]).T.contiguous()  # [columns, rows]
    if covariance is None and span == 1:
        return wanted.T.round(), scale  # two roundings add at most one to a lane
    feedback = None if covariance is None else error_feedback(covariance)
    rounded = torch.zeros_like(wanted)
    for start in range(0, len(wanted), COLUMN_BLOCK):
        end = min(start + COLUMN_BLOCK, len(wanted))
        for column in range(start, end):
            if column % (4 * span) == 0:
                above = torch.full((2, len(weight)), float(LANE_BUDGET))
                below = -above
            lane = column // 2 % 2
            value = wanted[column].round().clamp(below[lane], above[lane]).clamp_max(127)
            above[lane] -= value.clamp_min(0)
            below[lane] -= value.clamp_max(0)
            rounded[column] = value
            if feedback is not None:
                error = wanted[column] - value
                wanted[column + 1 : end].addr_(feedback[column, column + 1 : end], error, alpha=-1)
        if feedback is not None:
            wanted[end:] -= feedback[start:end, end:].T @ (wanted[start:end] - rounded[start:end])
    return rounded.T.contiguous(), scale
