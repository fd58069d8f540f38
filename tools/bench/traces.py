"""A decoder's logits and maps at each step, from the engine and from PyTorch."""

import subprocess
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from tools.networks.decoders import AnyDecoder
from tools.networks.grids import unpack_grids
from tools.networks.lstm import LstmDecoder
from tools.networks.transformer import Decoding, heatmaps


def relative_error(actual: Tensor, expected: Tensor) -> float:
    return ((actual - expected).abs().max() / expected.abs().max()).item()


@torch.no_grad()
def pytorch_trace(decoder: AnyDecoder, grid: Tensor, tokens: list[int]) -> tuple[Tensor, Tensor]:
    """Each step's logits and map, when the decoder is fed these tokens."""
    steps, singles = [], torch.tensor(tokens)[:, None]
    if isinstance(decoder, LstmDecoder):
        cells, summaries = unpack_grids(grid[None], decoder.channels)
        keys, state = decoder.begin(cells, summaries)
        for token in singles:
            logits, maps, state = decoder.step(token, cells, keys, state)
            steps.append((logits, maps))
    else:
        for logits, attention in map(Decoding(decoder, grid[None]).step, singles):
            steps.append((logits, heatmaps(attention, decoder.heatmap)))
    return torch.cat([logits for logits, _ in steps]), torch.cat([maps for _, maps in steps])


def engine_trace(
    program: Path, model: Path, grid: Tensor, tokens: list[int]
) -> tuple[Tensor, Tensor]:
    """The same from the engine, through tests/decoder/trace.c."""
    command = [str(program), str(model), *map(str, tokens)]
    output = subprocess.check_output(command, input=grid.contiguous().numpy().tobytes())
    steps = torch.tensor(np.frombuffer(output, np.float32)).view(len(tokens), -1)
    cells = grid.shape[0] * grid.shape[1]
    return steps[:, :-cells], steps[:, -cells:]
