"""Trains an English to German translator. Run the same command again to resume."""

import argparse
import random
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from caption import CaptionError
from caption import Translator as Engine
from sacrebleu import corpus_bleu
from tqdm import tqdm

from tools.corpus import CorpusError
from tools.decoder import Widths
from tools.examples import Example
from tools.noise import Dropout
from tools.trainer import (
    Recipe,
    Slice,
    Stage,
    default_threads,
    digest,
    run_stage,
    training_command,
)
from tools.translation import subwords
from tools.translation.model import Translator
from tools.translation.pairs import read_pairs
from tools.vocabulary import END, FIRST_START
from tools.workspace import Workspace

RECIPE = Recipe(batch=192, learning_rate=5e-3, weight_decay=0.2, dropout=0.3, muon=True)
DRILL, DRILL_REPEATS = replace(RECIPE, learning_rate=2e-3), 10
SOURCE_PIECES, TARGET_PIECES = 4000, 4500
MOST_PIECES = 60  # a longer pair is left out


@dataclass
class PairLessons:
    model: Translator
    sources: list[list[int]]
    targets: list[list[int]]

    def __post_init__(self) -> None:
        lengths = zip(map(len, self.sources), map(len, self.targets), strict=True)
        self.items = [
            i for i, pair in enumerate(lengths) if 0 < min(pair) <= max(pair) <= MOST_PIECES
        ]

    def effort(self, index: int) -> tuple[int, ...]:
        return (len(self.targets[index]),)

    def learn(self, recipe: Recipe, indices: list[int], seed: int) -> Slice:
        targets = [[FIRST_START, *self.targets[index], END] for index in indices]
        examples = [Example(row, tokens) for row, tokens in enumerate(targets)]
        dropout = Dropout(recipe.dropout, torch.Generator().manual_seed(seed))
        learnt = self.model.gradients([self.sources[i] for i in indices], examples, dropout)
        return sum(len(tokens) - 1 for tokens in targets), *learnt


def drill_items(items: list[int], english: list[str], stem: str) -> list[int]:
    """Pairs with a word of several senses, among as many others, lest they be forgotten."""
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
    lessons = PairLessons(model, subwords.encode(source, sources), subwords.encode(target, targets))
    if not lessons.items:
        raise CorpusError(f"{arguments.corpus}: has no usable pair of sentences")

    drill = drill_items(lessons.items, english, arguments.drill) if arguments.drill else []

    def keep_if_best(epoch: int, anyway: bool = False) -> None:
        file, candidate = model.to_file(arguments.output.stem), work.path("candidate", ".cap")
        file.write(candidate)
        bleu = validation_bleu(candidate, *validation)
        tqdm.write(f"epoch {epoch}: validation BLEU {bleu:.1f}")
        best = work.load("best")["provenance"]["validation_bleu"] if work.has("best") else 0
        if anyway or bleu >= best:
            data = [folder.name for folder in folders]
            provenance = {"data": data, "epoch": epoch, "validation_bleu": bleu}
            work.save("best", {"weights": model.state_dict(), "provenance": provenance})

    torch.set_num_threads(1)
    stage = Stage("checkpoint", RECIPE, lessons, arguments.epochs, keep_if_best)
    run_stage(model, stage, work, arguments.threads)
    if drill:
        work.claim("drill", {"drill": arguments.drill})
        lessons.items, keep = drill, lambda _: keep_if_best(arguments.epochs + 1, anyway=True)
        run_stage(model, Stage("drill", DRILL, lessons, 1, keep), work, arguments.threads)
    best = work.load("best")
    model.load_state_dict(best["weights"])
    file = model.to_file(arguments.output.stem, "float32" if arguments.float else "int8")
    file.header["provenance"] = best["provenance"]
    file.write(arguments.output)
    print(f'Wrote {arguments.output}. Try: caption-translate -m {arguments.output} "A dog runs."')


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.translation.train", description=__doc__)
    add = parser.add_argument
    add("corpus", type=Path, help="a folder with train.en, train.de, val.en and val.de")
    add("-o", "--output", type=Path, required=True, help="the model to write, such as en-de.cap")
    add("--work", type=Path, required=True, help="a folder for the run's state")
    add("--add", type=Path, nargs="+", default=[], help="folders with more train.en and train.de")
    add("--drill", metavar="STEM", help="end with a short pass on English words that start so")
    add("--epochs", type=int, default=4, help="passes over the sentences (default: 4)")
    add("--float", action="store_true", help="float32 weights in place of int8")
    add("-j", "--threads", type=int, default=default_threads())
    arguments = parser.parse_args()
    if min(arguments.epochs, arguments.threads) < 1:
        parser.error("--epochs and --threads must be at least 1")
    with training_command():
        train(arguments)


if __name__ == "__main__":
    main()
