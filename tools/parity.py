"""Compares a float model in the engine with PyTorch, from the same input tensors."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import torch
from caption import Captioner
from torch import Tensor

from tools.corpus import read_photos
from tools.decoder import Decoder
from tools.decoders import KINDS, AnyDecoder, any_search_step
from tools.export import export
from tools.grid_cache import grid_array
from tools.grids import unpack_grids
from tools.search import Rules, beam_search
from tools.transformer import Decoding, heatmaps
from tools.views import View, to_image
from tools.vocabulary import FIRST_START
from tools.workspace import Workspace


def relative_error(actual: Tensor, expected: Tensor) -> float:
    return ((actual - expected).abs().max() / expected.abs().max()).item()


@torch.no_grad()
def pytorch_trace(decoder: AnyDecoder, grid: Tensor, tokens: list[int]) -> tuple[Tensor, Tensor]:
    """Each step's logits and map, when the decoder is fed these tokens."""
    steps, singles = [], torch.tensor(tokens)[:, None]
    if isinstance(decoder, Decoder):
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


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a training run's folder")
    parser.add_argument("photos", type=Path, help="a list in any format that training reads")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--trace", type=Path, default=Path("build/tests/decoder/trace"))
    parser.add_argument("--decoder", choices=KINDS, default="lstm")
    arguments = parser.parse_args()
    work, photos = (
        Workspace(arguments.work, arguments.decoder),
        read_photos(arguments.photos)[: arguments.count],
    )
    encoder, (decoder, vocabulary, _) = work.load_encoder(), work.load_best()
    errors, same = [], 0
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "float.cap")
        export(work, model, as_float=True)
        engine, rules = Captioner(model), Rules(vocabulary.language())
        for photo in photos:
            pixels = View(photo).pixels(encoder.side)
            ours, theirs = engine.encode(to_image(pixels)), encoder(torch.tensor(pixels[None]))
            words = beam_search(any_search_step(decoder, theirs), rules, 1, beam=1)[0][0]
            same += words == [word.text for word in engine.caption(ours, beam=1).words]
            grid, tokens = torch.tensor(grid_array(ours)), [FIRST_START, *vocabulary.encode(words)]
            actual = (grid, *engine_trace(arguments.trace, model, grid, tokens))
            expected = (theirs[0], *pytorch_trace(decoder, theirs[0], tokens))
            errors.append(list(map(relative_error, actual, expected)))
    for name, error in zip(("grid", "logits", "attention"), np.max(errors, axis=0), strict=True):
        print(f"{name}: the largest relative error is {error:.1e}")
    print(f"greedy captions: {same} of {len(photos)} are the same")


if __name__ == "__main__":
    main()
