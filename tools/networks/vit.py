"""A Vision Transformer as the model file holds it: the reference for src/encoder/vit.c."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from tools.networks.grids import pack_grids

Colour = tuple[float, float, float]


@dataclass(frozen=True)
class StackShape:
    blocks: int
    width: int
    heads: int
    hidden_width: int
    epsilon: float = 1e-5

    def norm(self) -> nn.LayerNorm:
        return nn.LayerNorm(self.width, self.epsilon)

    @property
    def score_scale(self) -> float:
        return float((self.width // self.heads) ** -0.5)


def split_heads(values: Tensor, heads: int) -> Tensor:
    """[batch, length, width] to [batch, heads, length, width / heads]."""
    return torch.unflatten(values, -1, (heads, -1)).transpose(1, 2)


def join_heads(values: Tensor) -> Tensor:
    return values.transpose(1, 2).flatten(2)


class VitBlock(nn.Module):
    def __init__(self, shape: StackShape) -> None:
        super().__init__()
        self.heads = shape.heads
        self.attention_norm, self.mlp_norm = shape.norm(), shape.norm()
        self.qkv = nn.Linear(shape.width, 3 * shape.width)
        self.project = nn.Linear(shape.width, shape.width)
        self.widen = nn.Linear(shape.width, shape.hidden_width)
        self.narrow = nn.Linear(shape.hidden_width, shape.width)

    def forward(self, tokens: Tensor, bias: Tensor | None = None) -> Tensor:
        parts = split_heads(self.qkv(self.attention_norm(tokens)), 3 * self.heads).chunk(3, 1)
        found = functional.scaled_dot_product_attention(parts[0], parts[1], parts[2], bias)
        tokens = tokens.add(self.project(join_heads(found)))
        change: Tensor = self.narrow(functional.gelu(self.widen(self.mlp_norm(tokens))))
        return tokens + change


class Vit(nn.Module):
    def __init__(
        self, shape: StackShape, side: int, patch: int, mean: Colour, deviation: Colour
    ) -> None:
        super().__init__()
        self.shape, self.side, self.patch = shape, side, patch
        self.mean, self.deviation = mean, deviation
        self.embed = nn.Linear(3 * patch * patch, shape.width)
        # The first row has the class token added in.
        self.positions = nn.Parameter(torch.randn(1 + (side // patch) ** 2, shape.width))
        self.blocks = nn.ModuleList(VitBlock(shape) for _ in range(shape.blocks))
        self.last_norm = shape.norm()

    def settings(self) -> dict[str, object]:
        return {key: getattr(self, key) for key in ("side", "patch", "mean", "deviation")}

    def first_tokens(self, pixels: Tensor) -> Tensor:
        values = (pixels.float() - torch.tensor(self.mean)) / torch.tensor(self.deviation)
        patches = values.unfold(1, self.patch, self.patch).unfold(2, self.patch, self.patch)
        embedded = self.embed(patches.permute(0, 1, 2, 4, 5, 3).flatten(3).flatten(1, 2))
        return functional.pad(embedded, (0, 0, 1, 0)) + self.positions

    def forward(self, pixels: Tensor) -> Tensor:
        """From [photos, side, side, 3] bytes to grids, [photos, rows, columns, channels]."""
        tokens = self.first_tokens(pixels)
        for block in self.blocks:
            tokens = block(tokens)
        return pack_grids(self.last_norm(tokens), self.side // self.patch)
