"""Finds the attention heads whose maps point into the boxes that their words name."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from caption import Captioner
from torch import Tensor
from tqdm import tqdm

from tools.capfile.model_file import ModelFile
from tools.capfile.restore import restore_transformer
from tools.data.corpus import Photo
from tools.data.grid_cache import grid_array
from tools.data.nouns import named_boxes
from tools.errors import CorpusError
from tools.networks.transformer import Decoding, Transformer

MOST_HEADS = 8
LEAST_GAIN = 0.003  # a further head must do more than fit these photos' noise


def greedy_words(
    decoder: Transformer, language: dict[str, Any], grid: Tensor
) -> Iterator[tuple[str, Tensor]]:
    """Each word with its pieces' mean attention, as [blocks * heads, cells]."""
    decoding, token, word = Decoding(decoder, grid[None]), language["start"], ""
    maps: list[Tensor] = []
    for _ in range(language["max_words"]):
        logits, attention = decoding.step(torch.tensor([token]))
        if (token := int(logits.argmax())) == language["end"]:
            break
        piece = language["vocabulary"][token]
        if maps and not piece.startswith("##"):
            yield word, torch.stack(maps).mean(0)
            word, maps = "", []
        word += piece.removeprefix("##")
        maps.append(attention[0].flatten(0, 1))
    if maps:
        yield word, torch.stack(maps).mean(0)


def gather_trials(
    file: ModelFile, engine: Captioner, photos: Sequence[Photo]
) -> tuple[Tensor, Tensor]:
    """For words that name a box: [words, heads, cells] attention, and which cells are inside."""
    decoder, maps, targets = restore_transformer(file), [], []
    for photo in tqdm(photos, unit="photo"):
        grid = torch.tensor(grid_array(engine.encode(photo.path)))
        ys, xs = ([(i + 0.5) / count for i in range(count)] for count in grid.shape[:2])
        for word, attention in greedy_words(decoder, file.header["language"], grid):
            if boxes := named_boxes([word], photo.boxes).get(0):
                maps.append(attention)
                cells = itertools.product(ys, xs)
                targets.append([any(box.holds(x, y) for box in boxes) for y, x in cells])
    if not maps:
        raise CorpusError("no caption names anything that has a box")
    return torch.stack(maps), torch.tensor(targets)


def choose_heads(maps: Tensor, targets: Tensor) -> tuple[list[int], float]:
    """Adds the head that helps most, for as long as one does."""
    chosen: list[int] = []
    best = -1.0
    while len(chosen) < MOST_HEADS:
        peaks = (maps + maps[:, chosen].sum(1, keepdim=True)).argmax(2)
        accuracies = targets.gather(1, peaks).float().mean(0)
        accuracies[chosen] = -1
        if accuracies.max() < best + LEAST_GAIN:
            break
        chosen.append(int(accuracies.argmax()))
        best = float(accuracies.max())
    return chosen, best
