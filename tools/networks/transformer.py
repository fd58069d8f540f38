"""A Transformer decoder (Vaswani et al. 2017): the reference for src/decoder/transformer.c."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from tools.networks.grids import unpack_grids
from tools.networks.lstm import EMBEDDING_GAIN
from tools.networks.search import Step
from tools.networks.vit import StackShape, join_heads, split_heads

SMALL = StackShape(blocks=3, width=256, heads=4, hidden_width=768)
MOST_TOKENS = 128  # the start, and as many as a caption can have
GUIDED_HEAD = 0  # of each block after the first; training draws it to the boxes

Sublayer = Callable[[Tensor], Tensor]
KeysAndValues = tuple[Tensor, Tensor]  # each [batch, heads, length, head width]


@dataclass(frozen=True)
class Wiring:
    """Ours by default; BLIP's is the opposite in each."""

    norm_first: bool = True  # or after each residual sum, and after the embedding
    gist: bool = True  # the pooled features are added to every token; model files store this name
    transform: bool = False  # a dense layer before the output


class Block(nn.Module):
    def __init__(self, shape: StackShape, grid_width: int, norm_first: bool) -> None:
        super().__init__()
        self.shape, self.norm_first, width = shape, norm_first, shape.width
        # Model files and checkpoints store these names. `look` is the cross-attention's output
        # projection, and `memory` gives its keys and values.
        self.attention_norm, self.look_norm, self.mlp_norm = (shape.norm() for _ in range(3))
        self.qkv, self.project = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.memory = nn.Linear(grid_width, 2 * width)
        self.query, self.look = nn.Linear(width, width), nn.Linear(width, width)
        self.widen = nn.Linear(width, shape.hidden_width)
        self.narrow = nn.Linear(shape.hidden_width, width)

    def forward(
        self, tokens: Tensor, self_attention: Sublayer, cross_attention: Sublayer, drop: Sublayer
    ) -> Tensor:
        """`self_attention` is given qkv, and `cross_attention` the queries."""
        parts: list[tuple[nn.Module, Sublayer]] = [
            (self.attention_norm, lambda x: self.project(self_attention(self.qkv(x)))),
            (self.look_norm, lambda x: self.look(cross_attention(self.query(x)))),
            (self.mlp_norm, lambda x: self.narrow(functional.gelu(self.widen(x)))),
        ]
        for norm, change in parts:
            if self.norm_first:
                tokens = tokens + drop(change(norm(tokens)))
            else:
                tokens = norm(tokens + drop(change(tokens)))
        return tokens


class Transformer(nn.Module):
    def __init__(
        self, vocabulary_size: int, grid_width: int, shape: StackShape, wiring: Wiring
    ) -> None:
        super().__init__()
        self.grid_width, self.shape, self.wiring = grid_width, shape, wiring
        self.embedding = nn.Parameter(torch.randn(vocabulary_size, shape.width) * 0.05)
        self.positions = nn.Parameter(torch.randn(MOST_TOKENS, shape.width) * 0.02)
        self.gist = nn.Linear(grid_width, shape.width) if wiring.gist else None
        self.stack = [Block(shape, grid_width, wiring.norm_first) for _ in range(shape.blocks)]
        self.blocks = nn.ModuleList(self.stack)
        self.outer_norm = shape.norm()
        self.transform = nn.Linear(shape.width, shape.width) if wiring.transform else None
        self.transform_norm = shape.norm() if wiring.transform else None
        self.output_bias = nn.Parameter(torch.zeros(vocabulary_size))
        self.untied_output: Tensor | None = None
        self.embedding_gain = EMBEDDING_GAIN if wiring.norm_first else 1.0
        self.heatmap = [(b, GUIDED_HEAD) for b in range(min(1, shape.blocks - 1), shape.blocks)]

    @property
    def output_weight(self) -> Tensor:
        return self.embedding if self.untied_output is None else self.untied_output

    def embed(self, tokens: Tensor, positions: Tensor, pooled: Tensor | float) -> Tensor:
        summed = functional.embedding(tokens, self.embedding) + self.positions[positions]
        summed = summed * self.embedding_gain + pooled
        return summed if self.wiring.norm_first else torch.as_tensor(self.outer_norm(summed))

    def logits(self, states: Tensor) -> Tensor:
        if self.wiring.norm_first:
            states = self.outer_norm(states)
        if self.transform and self.transform_norm:
            states = self.transform_norm(functional.gelu(self.transform(states)))
        return functional.linear(states, self.output_weight, self.output_bias)


@dataclass
class Decoding:
    """Token by token, with caches. Each photo owns an equal run of the rows."""

    decoder: Transformer
    grids: Tensor
    earlier: dict[int, KeysAndValues] = field(default_factory=dict)
    position: int = 0

    def __post_init__(self) -> None:
        cells, summaries = unpack_grids(self.grids, self.decoder.grid_width)
        self.cell_count, heads = cells.shape[1], self.decoder.shape.heads
        self.pooled = cells.mean(1) if summaries is None else summaries
        seen = cells if summaries is None else torch.cat([cells, summaries[:, None]], 1)
        self.memories = [
            split_heads(block.memory(seen), 2 * heads).contiguous().chunk(2, 1)
            for block in self.decoder.stack
        ]

    def reorder(self, parents: Tensor) -> None:
        self.earlier = {i: (k[parents], v[parents]) for i, (k, v) in self.earlier.items()}

    def step(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Logits, and every head's attention to the cells as [rows, blocks, heads, cells]."""
        decoder, shape, photos = self.decoder, self.decoder.shape, len(self.grids)
        maps: list[Tensor] = []

        def self_attention(qkv: Tensor) -> Tensor:
            query, key, value = split_heads(qkv[:, None], 3 * shape.heads).chunk(3, 1)
            if past := self.earlier.get(len(maps)):
                key, value = torch.cat([past[0], key], 2), torch.cat([past[1], value], 2)
            self.earlier[len(maps)] = key, value
            return functional.scaled_dot_product_attention(query, key, value).flatten(1)

        def cross_attention(queries: Tensor) -> Tensor:
            keys, values = self.memories[len(maps)]
            queries = split_heads(queries.view(photos, -1, shape.width), shape.heads)
            weights = (queries @ keys.mT * shape.score_scale).softmax(-1)
            maps.append(weights.transpose(1, 2).flatten(0, 1)[..., : self.cell_count])
            return join_heads(weights @ values).flatten(0, 1)

        own = self.pooled.repeat_interleave(len(tokens) // photos, 0)
        pooled = decoder.gist(own) if decoder.gist else 0.0
        states = decoder.embed(tokens, torch.tensor(self.position), pooled)
        for block in decoder.stack:
            states = block(states, self_attention, cross_attention, lambda change: change)
        self.position += 1
        return decoder.logits(states), torch.stack(maps, 1)


def heatmaps(attention: Tensor, heads: Sequence[tuple[int, int]]) -> Tensor:
    """From [rows, blocks, heads, cells] to the chosen heads' sum, as shares of the cells."""
    summed = torch.stack([attention[:, block, head] for block, head in heads]).sum(0)
    return summed / summed.sum(1, keepdim=True)


def transformer_search_step(decoder: Transformer, grids: Tensor) -> Step:
    decoding = Decoding(decoder, grids)

    def step(tokens: NDArray[np.int64], parents: NDArray[np.int64]) -> NDArray[np.float32]:
        decoding.reorder(torch.as_tensor(parents))
        return decoding.step(torch.as_tensor(tokens))[0].log_softmax(1).numpy()

    return step
