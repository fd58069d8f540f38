"""Muon (Jordan et al. 2024), scaled to share AdamW's learning rate (Liu et al. 2025).

PyTorch's own works in bfloat16, which most CPUs only emulate.
"""

from collections.abc import Iterable
from concurrent.futures import Executor

import torch
from torch import Tensor

MOMENTUM = 0.95
ITERATIONS = 4
BAND_ROWS = 384  # a matrix that is large both ways costs too much whole, and is taken in bands
ADAM_SIZE = 0.2  # the usual root mean square of an Adam update


def orthogonalised(matrix: Tensor) -> Tensor:
    """Newton-Schulz steps that take all the larger singular values near one."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(ITERATIONS):
        gram = matrix @ matrix.T
        mix = torch.addmm(gram, gram, gram, beta=-4.7750, alpha=2.0315)
        matrix = torch.addmm(matrix, mix, matrix, beta=3.4445)
    return matrix


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], weight_decay: float, pool: Executor) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})
        self.pool = pool

    @torch.no_grad()
    def move(self, matrix: Tensor, gradient: Tensor, velocity: Tensor) -> None:
        (group,) = self.param_groups
        velocity.lerp_(gradient, 1 - MOMENTUM)
        change = orthogonalised(gradient.lerp(velocity, MOMENTUM))
        matrix.mul_(1 - group["lr"] * group["weight_decay"])
        matrix.sub_(change, alpha=group["lr"] * ADAM_SIZE * max(matrix.shape) ** 0.5)

    def step(self, closure: None = None) -> None:  # type: ignore[override]
        bands: list[tuple[Tensor, ...]] = []
        for matrix in self.param_groups[0]["params"]:
            velocity = self.state[matrix].setdefault("velocity", torch.zeros_like(matrix))
            rows = BAND_ROWS if matrix.shape[1] > BAND_ROWS else len(matrix)
            bands += zip(
                *(t.split(rows) for t in (matrix.data, matrix.grad, velocity)), strict=True
            )
        list(self.pool.map(lambda band: self.move(*band), bands))
