"""Measures how far a training run's float model in the engine is from PyTorch."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from caption import Captioner

from tools.bench.traces import engine_trace, pytorch_trace, relative_error
from tools.data.corpus import Photo
from tools.data.grid_cache import grid_array
from tools.data.views import View, to_image
from tools.data.vocabulary import FIRST_START
from tools.networks.decoders import any_search_step
from tools.networks.search import Rules, beam_search
from tools.training.export import export
from tools.training.workspace import Workspace


@torch.no_grad()
def print_parity(work: Workspace, photos: Sequence[Photo], trace: Path) -> None:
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
            actual = (grid, *engine_trace(trace, model, grid, tokens))
            expected = (theirs[0], *pytorch_trace(decoder, theirs[0], tokens))
            errors.append(list(map(relative_error, actual, expected)))
    for name, error in zip(("grid", "logits", "attention"), np.max(errors, axis=0), strict=True):
        print(f"{name}: the largest relative error is {error:.1e}")
    print(f"greedy captions: {same} of {len(photos)} are the same")
