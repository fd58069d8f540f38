"""The recipe of a translator: word pieces, cross-entropy, and the best epoch by BLEU."""

import argparse
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from caption import CaptionError
from caption import Translator as Engine
from sacrebleu import corpus_bleu
from torch import Tensor
from tqdm import tqdm

from tools.capfile.translator import translator_file
from tools.data import subwords
from tools.data.examples import Example
from tools.data.parallel_text import read_pairs
from tools.data.vocabulary import END, FIRST_START
from tools.errors import CorpusError
from tools.networks.dropout import Dropout
from tools.networks.lstm import Widths
from tools.networks.translator import Translator
from tools.training.lstm_loss import Unrolled
from tools.training.trainer import Gradients, Recipe, Stage, digest, run_stage
from tools.training.workspace import Workspace

RECIPE = Recipe(batch=192, learning_rate=5e-3, weight_decay=0.2, dropout=0.3, muon=True)
DRILL, DRILL_REPEATS = replace(RECIPE, learning_rate=2e-3), 10
SOURCE_PIECES, TARGET_PIECES = 4000, 4500
MOST_PIECES = 60  # a longer pair is left out


def translator_gradients(
    model: Translator, sentences: Sequence[list[int]], examples: Sequence[Example], dropout: Dropout
) -> tuple[float, list[Tensor]]:
    cells, lengths = model.encode(sentences, dropout)
    bias = torch.where(torch.arange(cells.shape[1]) < lengths[:, None], 0.0, -1e4)
    pooled = cells.sum(1) / lengths[:, None]
    unrolled = Unrolled(model.decoder, cells, pooled, examples, dropout, bias)
    return unrolled.word_loss.item(), unrolled.gradients(unrolled.word_loss, model)


@dataclass
class TranslationObjective:
    model: Translator
    sources: list[list[int]]
    targets: list[list[int]]

    def __post_init__(self) -> None:
        lengths = zip(map(len, self.sources), map(len, self.targets), strict=True)
        self.items = [
            i for i, pair in enumerate(lengths) if 0 < min(pair) <= max(pair) <= MOST_PIECES
        ]

    def cost(self, index: int) -> tuple[int, ...]:
        return (len(self.targets[index]),)

    def gradients(self, recipe: Recipe, indices: list[int], seed: int) -> Gradients:
        targets = [[FIRST_START, *self.targets[index], END] for index in indices]
        examples = [Example(row, tokens) for row, tokens in enumerate(targets)]
        dropout = Dropout(recipe.dropout, torch.Generator().manual_seed(seed))
        sources = [self.sources[index] for index in indices]
        loss, gradients = translator_gradients(self.model, sources, examples, dropout)
        return sum(len(tokens) - 1 for tokens in targets), loss, gradients


def drill_items(items: list[int], english: list[str], stem: str) -> list[int]:
    """Oversamples the pairs with a word that starts so, among as many others as replay."""
    drilled = [i for i in items if any(word.startswith(stem) for word in english[i].split())]
    if not drilled:
        raise CorpusError(f"--drill: no English word starts with {stem}")
    others = random.Random(0).choices(items, k=len(drilled) * DRILL_REPEATS)
    return drilled * DRILL_REPEATS + others


def validation_bleu(model: Path, english: list[str], german: list[str]) -> float:
    engine = Engine(model)

    def translate(sentence: str) -> str:
        try:
            return engine.translate(sentence).text
        except CaptionError:
            return ""  # a blank or overlong line

    return float(corpus_bleu(list(map(translate, english)), [german], lowercase=True).score)


def train(arguments: argparse.Namespace) -> None:
    work, validation = Workspace(arguments.work, "translator"), read_pairs(arguments.corpus, "val")
    folders = [arguments.corpus, *arguments.add]
    halves = zip(*(read_pairs(folder, "train") for folder in folders), strict=True)
    english, german = ([line for lines in half for line in lines] for half in halves)
    work.claim("settings", {"sentences": digest(english + german), "epochs": arguments.epochs})
    sources, targets = list(map(subwords.source_parts, english)), subwords.target_parts(german)
    if not work.has("pieces"):  # kept, since ties between pieces are broken at random
        sides = ((sources, SOURCE_PIECES), (targets, TARGET_PIECES))
        work.save("pieces", [subwords.learn_pieces(parts, size) for parts, size in sides])
    source, target = work.load("pieces")
    torch.manual_seed(0)
    model = Translator(source, target, Widths())
    objective = TranslationObjective(
        model, subwords.encode(source, sources), subwords.encode(target, targets)
    )
    if not objective.items:
        raise CorpusError(f"{arguments.corpus}: has no usable pair of sentences")

    drill = drill_items(objective.items, english, arguments.drill) if arguments.drill else []

    def keep_if_best(epoch: int, anyway: bool = False) -> None:
        candidate = work.path("candidate", ".cap")
        translator_file(model, arguments.output.stem).write(candidate)
        bleu = validation_bleu(candidate, *validation)
        tqdm.write(f"epoch {epoch}: validation BLEU {bleu:.1f}")
        best = work.load("best")["provenance"]["validation_bleu"] if work.has("best") else 0
        if anyway or bleu >= best:
            data = [folder.name for folder in folders]
            provenance = {"data": data, "epoch": epoch, "validation_bleu": bleu}
            work.save("best", {"weights": model.state_dict(), "provenance": provenance})

    torch.set_num_threads(1)
    stage = Stage("checkpoint", RECIPE, objective, arguments.epochs, keep_if_best)
    run_stage(model, stage, work, arguments.threads)
    if drill:
        work.claim("drill", {"drill": arguments.drill})
        objective.items, keep = drill, lambda _: keep_if_best(arguments.epochs + 1, anyway=True)
        run_stage(model, Stage("drill", DRILL, objective, 1, keep), work, arguments.threads)
    best = work.load("best")
    model.load_state_dict(best["weights"])
    file = translator_file(model, arguments.output.stem, "float32" if arguments.float else "int8")
    file.header["provenance"] = best["provenance"]
    file.write(arguments.output)
    print(f'Wrote {arguments.output}. Try: caption-translate -m {arguments.output} "A dog runs."')
