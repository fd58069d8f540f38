"""Show, Attend and Tell (Xu et al. 2015), with each rule of attention and both wirings.

This is the reference that src/decoder/lstm.c is tested against.
"""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from tools.networks.grids import unpack_grids
from tools.networks.search import Step

# The embedding is also the output matrix, which wants smaller values than an input does.
EMBEDDING_GAIN = 8.0


@dataclass(frozen=True)
class Widths:
    embedding: int = 256
    hidden: int = 384
    attention: int = 128


@dataclass(frozen=True)
class Attention:
    rule: str = "additive"  # or hard, dot, general, none
    first: bool = False  # from the old state, into the LSTM; otherwise from the new state


@dataclass
class State:
    context: Tensor  # [rows, channels]
    hidden: Tensor  # [rows, hidden]
    cell: Tensor  # [rows, hidden]

    def select(self, rows: Tensor | slice) -> "State":
        return State(self.context[rows], self.hidden[rows], self.cell[rows])


def lstm_update(gates: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    enter, forget, candidate, leave = gates.chunk(4, dim=1)
    cell = forget.sigmoid() * cell + enter.sigmoid() * candidate.tanh()
    return leave.sigmoid() * cell.tanh(), cell


class LstmDecoder(nn.Module):
    def __init__(
        self,
        vocabulary_size: int,
        channels: int,
        widths: Widths,
        attention: Attention | None = None,
    ) -> None:
        super().__init__()
        self.channels, self.widths, self.attention = channels, widths, attention or Attention()
        rule, joined = self.attention.rule, widths.embedding + channels + widths.hidden
        self.is_additive = rule in ("additive", "hard")
        self.embedding = nn.Parameter(torch.randn(vocabulary_size, widths.embedding) * 0.05)
        self.start = nn.Linear(channels, 2 * widths.hidden)
        self.lstm = nn.Linear(joined, 4 * widths.hidden)
        if self.is_additive:
            self.key = nn.Linear(channels, widths.attention)
            self.query = nn.Linear(widths.hidden, widths.attention)
            self.score = nn.Parameter(torch.randn(widths.attention) * widths.attention**-0.5)
        elif rule == "general":
            self.query = nn.Linear(widths.hidden, channels)
        if rule != "none":
            self.gate = nn.Linear(widths.hidden, channels)
        self.mix = nn.Linear(joined, widths.embedding)
        self.output_bias = nn.Parameter(torch.zeros(vocabulary_size))

    def embed(self, tokens: Tensor) -> Tensor:
        return functional.embedding(tokens, self.embedding) * EMBEDDING_GAIN

    def begin(self, cells: Tensor, pooled: Tensor | None = None) -> tuple[Tensor, State]:
        """From [photos, cells, channels] to each photo's keys and first state."""
        pooled = cells.mean(1) if pooled is None else pooled
        keys = self.key(cells) if self.is_additive else cells
        return keys, State(pooled, *self.start(pooled).tanh().chunk(2, dim=1))

    def attend(self, hidden: Tensor, cells: Tensor, keys: Tensor) -> tuple[Tensor, Tensor]:
        """Maps and contexts."""
        rule, (photos, count, _) = self.attention.rule, cells.shape
        if rule == "none":
            return torch.ones(len(hidden), count) / count, torch.zeros(len(hidden), self.channels)
        queries = (hidden if rule == "dot" else self.query(hidden)).unflatten(0, (photos, -1))
        if self.is_additive:
            maps = ((keys[:, None] + queries[:, :, None]).tanh_() @ self.score).softmax(-1)
        else:
            maps = (queries @ cells.mT * self.channels**-0.5).softmax(-1)
        if rule == "hard":
            maps = functional.one_hot(maps.argmax(-1), count).float()
        return maps.flatten(0, 1), self.gate(hidden).sigmoid() * (maps @ cells).flatten(0, 1)

    def step(
        self, tokens: Tensor, cells: Tensor, keys: Tensor, state: State
    ) -> tuple[Tensor, Tensor, State]:
        """Logits, maps and the next state. Each photo owns an equal run of the rows."""
        embedded, context = self.embed(tokens), state.context
        if self.attention.first:
            maps, context = self.attend(state.hidden, cells, keys)
        gates = self.lstm(torch.cat([embedded, context, state.hidden], dim=1))
        hidden, cell = lstm_update(gates, state.cell)
        if not self.attention.first:
            maps, context = self.attend(hidden, cells, keys)
        mixed = self.mix(torch.cat([embedded, context, hidden], dim=1)).tanh()
        logits = functional.linear(mixed, self.embedding, self.output_bias)
        return logits, maps, State(context, hidden, cell)


def lstm_search_step(decoder: LstmDecoder, grids: Tensor) -> Step:
    """The decoder on [photos, rows, columns, channels], as search.py wants it."""
    cells, summaries = unpack_grids(grids, decoder.channels)
    keys, state = decoder.begin(cells, summaries)

    def step(tokens: NDArray[np.int64], parents: NDArray[np.int64]) -> NDArray[np.float32]:
        nonlocal state
        state = state.select(torch.from_numpy(parents))
        logits, _, state = decoder.step(torch.from_numpy(tokens), cells, keys, state)
        return logits.log_softmax(1).numpy()

    return step
