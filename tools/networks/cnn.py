"""The encoder as the model file lists it: operation i reads earlier tensors and writes tensor i+1.

Tensor 0 is the photo.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional


@dataclass
class Conv:
    name: str
    input: int
    weight: Tensor  # [out, in, size, size]
    bias: Tensor
    stride: int = 1
    relu: bool = True
    residual: int | None = None

    @property
    def size(self) -> int:
        return int(self.weight.shape[-1])

    @property
    def inputs(self) -> list[int]:
        return [self.input] if self.residual is None else [self.input, self.residual]

    def __call__(self, source: Tensor, residual: Tensor | None = None) -> Tensor:
        result = functional.conv2d(source, self.weight, self.bias, self.stride, self.size // 2)
        if residual is not None:
            result += residual
        return result.relu_() if self.relu else result


@dataclass
class MaxPool:
    input: int
    size: int
    stride: int

    @property
    def inputs(self) -> list[int]:
        return [self.input]

    def __call__(self, source: Tensor) -> Tensor:
        return functional.max_pool2d(source, self.size, self.stride, self.size // 2)


@dataclass
class Join:
    """The fine tensor's channels, then the coarse one's, enlarged bilinearly to match."""

    fine: int
    coarse: int

    @property
    def inputs(self) -> list[int]:
        return [self.fine, self.coarse]

    def __call__(self, fine: Tensor, coarse: Tensor) -> Tensor:
        enlarged = functional.interpolate(coarse, fine.shape[2:], mode="bilinear")
        return torch.cat([fine, enlarged], dim=1)


Operation = Conv | MaxPool | Join


@dataclass
class Cnn:
    operations: list[Operation]
    side: int = 224
    # ImageNet's statistics. The mean is whole so that a byte can stand for zero in the padding.
    mean: tuple[int, int, int] = (124, 116, 104)
    deviation: tuple[float, float, float] = (58.395, 57.12, 57.375)

    def add(self, operation: Operation) -> int:
        """Append an operation and return the number of the tensor that it writes."""
        self.operations.append(operation)
        return len(self.operations)

    def normalise(self, pixels: Tensor) -> Tensor:
        """[photos, side, side, 3] bytes to a channels-last float batch."""
        centred = pixels.float() - torch.tensor(self.mean)
        return (centred / torch.tensor(self.deviation)).permute(0, 3, 1, 2)

    def trace(self, pixels: Tensor) -> Iterator[tuple[Operation, list[Tensor], Tensor]]:
        """Yield each operation with its inputs and output, holding only what is still needed."""
        last_reader = {n: i for i, op in enumerate(self.operations) for n in op.inputs}
        live = {0: self.normalise(pixels)}
        for index, operation in enumerate(self.operations):
            inputs = [live[number] for number in operation.inputs]
            live = {n: tensor for n, tensor in live.items() if last_reader.get(n, 0) > index}
            live[index + 1] = operation(*inputs)
            yield operation, inputs, live[index + 1]

    def __call__(self, pixels: Tensor) -> Tensor:
        """The grids, as [photos, rows, columns, channels]."""
        for _, _, output in self.trace(pixels):
            grid = output
        return grid.permute(0, 2, 3, 1)
