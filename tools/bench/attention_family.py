"""The table and the picture that compare the kinds of attention."""

import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from caption import Captioner, Grid
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont
from pycocoevalcap.bleu.bleu_scorer import BleuScorer
from pycocoevalcap.cider.cider import Cider

from tools.bench.coco_metrics import tokenise
from tools.bench.engine import run_engine
from tools.data.corpus import read_photos
from tools.networks.decoders import any_search_step
from tools.networks.search import Rules, beam_search
from tools.training.export import export
from tools.training.workspace import Workspace

KINDS = ("additive", "hard", "dot", "general", "none")
RESAMPLES, PARITY_PHOTOS = 1000, 50
TILE, LABEL, MARGIN = 112, 22, 84
FONT = Path(__file__).parents[2] / "src/report/assets/labels.ttf"
Array = NDArray[np.float64]


def bleu_counts(given: dict[int, list[str]], wanted: dict[int, list[str]]) -> Array:
    """For each photo: correct n-grams, guessed n-grams, and the closest reference's length."""
    scorer = BleuScorer()
    for index, (caption,) in given.items():
        scorer += (caption, wanted[index])
    closest = [min(c["reflen"], key=lambda n: (abs(n - c["testlen"]), n)) for c in scorer.ctest]
    rows = zip(scorer.ctest, closest, strict=True)
    return np.array([[*own["correct"], *own["guess"], length] for own, length in rows], float)


def bleu_4(sums: Array) -> Array:
    brevity = np.exp(np.minimum(0, 1 - sums[:, 8] / sums[:, 4]))
    return np.asarray(brevity * (sums[:, :4] / sums[:, 4:8]).prod(1) ** 0.25)


def with_interval(values: Array, sign: str = "") -> str:
    """The first value is of the photos as they are, and the rest are of resamples."""
    low, high = np.percentile(values[1:], [2.5, 97.5])
    return f"{values[0]:{sign}.3f} ({low:{sign}.3f} to {high:{sign}.3f})"


@torch.no_grad()
def same_as_pytorch(work: Workspace, model: Path, grids: NDArray[np.float32]) -> int:
    """How many greedy captions the engine's float model shares with PyTorch."""
    export(work, model, as_float=True)
    engine, (decoder, vocabulary, _) = Captioner(model, threads=1), work.load_best()
    step, rules = any_search_step(decoder, torch.tensor(grids)), Rules(vocabulary.language())
    ours = (engine.caption(Grid(grid.shape, grid.tobytes()), beam=1).words for grid in grids)
    theirs = beam_search(step, rules, len(grids), beam=1)
    return sum([w.text for w in words] == own[0] for words, own in zip(ours, theirs, strict=True))


def print_table(work: Path, references: Path, models: dict[str, Path]) -> None:
    photos = [photo for photo in read_photos(references) if photo.split != "test"]
    wanted, count = tokenise([photo.captions for photo in photos]), len(photos)
    shape = Captioner(work / "encoder.cap").encode(photos[0].path).shape
    stored = np.fromfile(work / "validation.grids", np.float16)
    grids = stored.reshape(count, *shape).astype(np.float32)
    draws = np.random.default_rng(0).multinomial(count, [1 / count] * count, RESAMPLES)
    weights, bleus, rows = np.vstack([np.ones(count), draws]), {}, {}
    for kind, model in models.items():
        engine, start = Captioner(model, threads=1), time.perf_counter()
        texts = [[engine.caption(Grid(shape, grid.tobytes())).text] for grid in grids]
        milliseconds = 1000 * (time.perf_counter() - start) / count
        given, few = tokenise(texts), grids[:PARITY_PHOTOS]
        bleus[kind] = bleu_4(weights @ bleu_counts(given, wanted))
        cider = weights @ Cider().compute_score(wanted, given)[1] / count
        same = same_as_pytorch(Workspace(work, kind), model.with_name("float.cap"), few)
        rows[kind] = f"{with_interval(cider)} | {milliseconds:.1f} | {same} of {len(few)}"
    print("| Attention | BLEU-4 | Over none | CIDEr | Decoding, ms | Same as PyTorch |")
    print("|---" * 6 + "|")
    for kind, row in rows.items():
        gain = "" if kind == "none" else with_interval(bleus[kind] - bleus["none"], "+")
        print(f"| `{kind}` | {with_interval(bleus[kind])} | {gain} | {row} |")


def draw(program: Path, photo: Path, models: dict[str, Path]) -> Image.Image:
    """A row of the program's own heatmaps for each kind."""
    rows: dict[str, Sequence[tuple[str, Image.Image]]] = {}
    for kind, model in models.items():
        maps = model.with_suffix("")
        flags = ["-m", str(model), "--heatmaps", str(maps), "--heatmap-size", str(TILE)]
        (record,) = run_engine(program, [photo], flags)
        tiles = map(Image.open, sorted((maps / photo.name).glob("[0-9]*.png")))
        rows[kind] = list(zip((word["word"] for word in record["words"]), tiles, strict=True))
    width, height = rows[KINDS[0]][0][1].size
    width, height = width + 2, height + LABEL + 6
    size = (MARGIN + width * max(map(len, rows.values())), height * len(rows))
    sheet = Image.new("RGB", size, "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.truetype(FONT, 16)
    for top, (kind, row) in zip(range(0, size[1], height), rows.items(), strict=True):
        pen.text((4, top + (height - LABEL) // 2), kind, "black", font, "lm")
        for column, (word, tile) in enumerate(row):
            left = MARGIN + column * width
            sheet.paste(tile, (left, top))
            pen.text((left + width // 2, top + tile.height + 2), word, "black", font, "ma")
    return sheet
