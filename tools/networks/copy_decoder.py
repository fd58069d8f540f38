"""A Transformer decoder that attends to retrieved names, and can point at one to write it."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from tools.data.entries import TRAITS
from tools.networks.dropout import Dropout
from tools.networks.memory import SLOTS
from tools.networks.transformer import Block, Transformer, Wiring
from tools.networks.vit import StackShape, join_heads, split_heads

NAME_TOKENS = 2 * SLOTS  # each slot's singular and plural, at the vocabulary's end
POOLED_GAIN = 16  # brings a unit vector's values near one
# bfloat16 kernels are compiled for each shape, so shapes are rounded up.
LENGTH_STEP, ROW_STEP = 4, 64


@dataclass
class Batch:
    """Each caption has a photo of its own, or shares it with as many neighbours."""

    levels: Tensor  # [photos, cells, width]; times its step, a level is a cell's value
    steps: Tensor  # [photos, 1, cells]
    vectors: Tensor  # [photos, width]
    features: Tensor  # [photos, slots, features]
    sentences: list[list[int]]  # from the start token to the last word


class Packing:
    """Moves between padded captions and the rows of their real tokens."""

    def __init__(self, sentences: list[list[int]]) -> None:
        longest = max(map(len, sentences))
        self.count, self.length = len(sentences), longest + -longest % LENGTH_STEP
        places = [n * self.length + at for n, own in enumerate(sentences) for at in range(len(own))]
        self.real, spare = len(places), -len(places) % ROW_STEP
        self.places = torch.tensor(places + [0] * spare)
        self.tokens = torch.tensor([token for own in sentences for token in own] + [0] * spare)
        self.rows = torch.zeros(self.count * self.length, dtype=torch.long)
        self.rows[places] = torch.arange(self.real)

    def padded(self, rows: Tensor, groups: int) -> Tensor:
        return rows.index_select(0, self.rows).view(groups, -1, *rows.shape[1:])

    def packed(self, padded: Tensor) -> Tensor:
        return padded.reshape(len(self.rows), -1).index_select(0, self.places)


class CopyDecoder(nn.Module):
    def __init__(self, vocabulary_size: int, grid_width: int, shape: StackShape) -> None:
        super().__init__()
        self.decoder = Transformer(vocabulary_size, grid_width, shape, Wiring())
        self.first_name = vocabulary_size - NAME_TOKENS
        self.hidden = nn.Linear(grid_width + TRAITS + 3, shape.hidden_width)
        self.cell = nn.Linear(shape.hidden_width, grid_width)
        self.tokens = nn.Linear(shape.hidden_width, 4 * shape.width)

    def cross_attention(
        self, block: Block, batch: Batch, slots: Tensor, packing: Packing, queries: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The queries are projected in place of the cells, which are far more."""
        shape, (photos, cells, width) = block.shape, batch.levels.shape
        to_keys, to_values = block.memory.weight.view(2, shape.heads, -1, width)
        queries = queries.unflatten(1, (shape.heads, -1)).transpose(0, 1) * shape.score_scale
        probes = packing.padded((queries @ to_keys).transpose(0, 1), photos).flatten(1, 2)
        scores = torch.cat([probes @ batch.levels.mT * batch.steps, probes @ slots.mT], 2)
        weights = scores.softmax(2)
        mixed = (weights[..., :cells] * batch.steps) @ batch.levels + weights[..., cells:] @ slots
        found = packing.packed(mixed).unflatten(1, (shape.heads, -1)).transpose(0, 1) @ to_values.mT
        maps = packing.packed(weights).unflatten(1, (shape.heads, -1))[..., :cells]
        return found.transpose(0, 1).flatten(1) + block.memory.bias[shape.width :], maps

    def forward(self, batch: Batch, dropout: Dropout) -> tuple[Tensor, Tensor]:
        """Logits and heatmaps, a row for each token of each sentence. Maps are not yet scaled."""
        decoder, packing, photos = self.decoder, Packing(batch.sentences), len(batch.levels)
        assert decoder.gist
        hidden = functional.gelu(self.hidden(batch.features))
        slots = self.cell(hidden)
        embeddings, keys = self.tokens(hidden).view(photos, NAME_TOKENS, 2, -1).unbind(2)
        owners = packing.places // (len(packing.rows) // photos)
        names = packing.tokens - self.first_name
        copied = embeddings.flatten(0, 1).index_select(0, owners * NAME_TOKENS + names.clamp_min(0))
        pooled = decoder.gist(dropout(batch.vectors) * POOLED_GAIN).index_select(0, owners)
        positions = packing.places % packing.length
        states = decoder.embed(packing.tokens, positions, pooled + copied * (names >= 0)[:, None])
        states = dropout(states, 0.5)
        maps: list[Tensor] = []

        def self_attention(qkv: Tensor) -> Tensor:
            heads = split_heads(packing.padded(qkv, packing.count), 3 * decoder.shape.heads)
            query, key, value = heads.chunk(3, 1)
            future = torch.full((packing.length,) * 2, -torch.inf).triu(1)
            weights = (query @ key.mT * decoder.shape.score_scale + future).softmax(3)
            return packing.packed(join_heads(weights @ value))

        def cross_attention(queries: Tensor) -> Tensor:
            block = decoder.stack[len(maps)]
            found, own = self.cross_attention(block, batch, slots, packing, queries)
            maps.append(own)
            return found

        for block in decoder.stack:
            states = block(states, self_attention, cross_attention, lambda x: dropout(x, 0.5))
        pointers = packing.packed(packing.padded(decoder.outer_norm(states), photos) @ keys.mT)
        logits = decoder.logits(states).float()
        logits[:, self.first_name :] += pointers
        heatmaps = torch.stack([maps[block][:, head] for block, head in decoder.heatmap]).mean(0)
        return logits[: packing.real], heatmaps[: packing.real]
