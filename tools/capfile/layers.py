"""Writes the layers that the engine applies to rows of floats."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from tools.capfile.model_file import ModelFile
from tools.capfile.quantise import pad_columns, round_weights
from tools.networks.vit import StackShape


@dataclass
class Statistics:
    """Of a layer's inputs."""

    mean: Tensor
    covariance: Tensor


@contextmanager
def observed(module: nn.Module) -> Iterator[dict[nn.Module, Statistics]]:
    """Gives a dictionary that is filled at the end, for each linear layer that has run."""
    sums: dict[nn.Module, tuple[int, Tensor, Tensor]] = {}

    def note(layer: nn.Module, inputs: tuple[Tensor]) -> None:
        rows = inputs[0].flatten(0, -2)
        count, total, products = sums.get(layer, (0, 0, 0))
        sums[layer] = count + len(rows), total + rows.sum(0), products + rows.T @ rows

    layers = [layer for layer in module.modules() if isinstance(layer, nn.Linear)]
    hooks = [layer.register_forward_pre_hook(note) for layer in layers]
    seen: dict[nn.Module, Statistics] = {}
    yield seen
    for hook in hooks:
        hook.remove()
    for layer, (count, total, products) in sums.items():
        mean = total / count
        seen[layer] = Statistics(mean, products / count - torch.outer(mean, mean))


def read_tensor(file: ModelFile, name: str) -> Tensor:
    return torch.from_numpy(file.array(name))


def add_weights(
    file: ModelFile,
    name: str,
    weight: Tensor,
    bias: Tensor,
    span: int = 1,
    seen: Statistics | None = None,
) -> None:
    """In the precision of the file's encoder."""
    if file.header["encoder"]["precision"] != "int8":
        file.add_float_layer(name, weight, bias)
        return
    inputs, padded = weight.shape[1], pad_columns(weight, 4 * span)
    padding = (0, padded.shape[1] - inputs) * 2
    covariance = functional.pad(seen.covariance, padding) if seen else None
    rounded, scale = round_weights(padded, span, covariance)
    if seen:
        bias = bias + (weight - rounded[:, :inputs] * scale[:, None]) @ seen.mean
    file.add_int8_layer(name, rounded, span, scale=scale, bias=bias)


def add_linear(
    file: ModelFile, name: str, layer: nn.Linear, span: int = 1, seen: Statistics | None = None
) -> None:
    add_weights(file, name, layer.weight, layer.bias, span, seen)


def add_norm(file: ModelFile, name: str, norm: nn.Module) -> None:
    for role, values in norm.named_parameters():
        file.add_tensor(f"{name}.{role}", values)


def scale_queries(layer: nn.Linear, shape: StackShape) -> None:
    """The engine does not scale scores. Queries are the layer's first outputs."""
    layer.weight[: shape.width] *= shape.score_scale
    layer.bias[: shape.width] *= shape.score_scale
