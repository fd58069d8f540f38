"""Encodes pictures with the engine, at a byte a value so that every grid stays in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from tools.capfile.layers import read_tensor
from tools.capfile.model_file import ModelFile
from tools.data.grid_cache import cache_grids
from tools.data.views import View
from tools.training.trainer import digest
from tools.training.workspace import Workspace

BATCH = 128


def as_bytes(grid: NDArray[np.float32]) -> NDArray[Any]:
    """One record: each cell's levels, and its step."""
    cells = grid.reshape(-1, grid.shape[-1])
    steps = np.abs(cells).max(1, keepdims=True) / 127 + 1e-12
    layout = [("levels", np.int8, cells.shape), ("steps", np.float32, steps.shape)]
    return np.array((np.rint(cells / steps), steps), layout)


def cells_of(records: NDArray[Any]) -> Tensor:
    """[photos, cells, width]"""
    levels = torch.from_numpy(np.ascontiguousarray(records["levels"]))
    return levels.float().mul_(torch.from_numpy(np.ascontiguousarray(records["steps"])))


class Pool:
    """SigLIP's attention pool, with the weights that the engine has."""

    def __init__(self, file: ModelFile) -> None:
        names = (name for name in file.header["tensors"] if name.startswith("pool."))
        self.tensors = {name.removeprefix("pool."): read_tensor(file, name) for name in names}
        self.epsilon = file.header["encoder"]["epsilon"]

    def layer(self, name: str) -> tuple[Tensor, Tensor]:
        weight = self.tensors[f"{name}.weight"] * self.tensors[f"{name}.scale"][:, None]
        return weight, self.tensors[f"{name}.bias"]

    def __call__(self, cells: Tensor) -> Tensor:
        """Each photo's unit vector."""
        probes, (value, value_bias) = self.tensors["probes.weight"], self.layer("value")
        pooled = (cells @ probes.T).softmax(1).mT @ cells
        mixed = torch.einsum("phw,hvw->phv", pooled, value.unflatten(0, (len(probes), -1)))
        vectors = functional.linear(mixed.flatten(1) + value_bias, *self.layer("project"))
        norm = (self.tensors["mlp_norm.weight"], self.tensors["mlp_norm.bias"])
        hidden = functional.layer_norm(vectors, vectors.shape[1:], *norm, self.epsilon)
        hidden = functional.linear(hidden, *self.layer("widen"))
        hidden = functional.gelu(hidden, approximate="tanh")
        return functional.normalize(vectors + functional.linear(hidden, *self.layer("narrow")))


@dataclass
class Encoded:
    view: View
    record: NDArray[Any]  # as `as_bytes` gives it
    vector: Tensor


def vectors_of(encoded: Sequence[Encoded]) -> Tensor:
    return torch.stack([own.vector for own in encoded])


def encode_list(
    work: Workspace, model: Path, name: str, views: Sequence[View], threads: int
) -> list[Encoded]:
    """Those of the views that can be read."""
    name = f"{name}-{digest([view.photo.path.name for view in views])[:8]}"
    records, readable = cache_grids(views, model, work.folder / name, threads, as_bytes)
    if not work.has(f"{name}-vectors"):
        pool, starts = Pool(ModelFile.read(model)), range(0, len(views), BATCH)
        vectors = [pool(cells_of(records[start : start + BATCH])) for start in starts]
        work.save(f"{name}-vectors", torch.cat(vectors))
    pooled = work.load(f"{name}-vectors")
    return [Encoded(views[at], records[at], pooled[at]) for at in readable]
