"""Trains a captioner on photos with captions. Run the same command again to resume."""

import argparse
import math
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from caption import Captioner, Grid
from pycocoevalcap.cider.cider import Cider
from tqdm import tqdm

from tools import self_critical
from tools.corpus import Photo, read_photos
from tools.decoders import KINDS, AnyDecoder, untrained
from tools.examples import make_examples
from tools.export import add_decoder, export
from tools.grid_cache import cache_grids
from tools.lessons import GridSet, PhotoLessons
from tools.model_file import ModelFile
from tools.prepare import prepare_encoder
from tools.trainer import RECIPES, Stage, default_threads, digest, run_stage, training_command
from tools.views import View, balanced_views
from tools.vocabulary import END, Vocabulary, split_words
from tools.workspace import TrainingError, Workspace

HELD_OUT_SHARE, MOST_HELD_OUT = 0.05, 500
DOUBTED_SHARE = 0.03  # of the validation photos


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tools.train", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, nargs="+", help="COCO, Karpathy or JSON Lines lists; folders with .txt")
    add("-o", "--output", type=Path, required=True, help="the model to write, NAME.cap")
    add("--work", type=Path, required=True, help="a folder for grids (200 KB a photo) and state")
    add("--val", type=Path, help="a validation list (default: the data's own, or 5%% of it)")
    add("--images", type=Path, action="append", default=[], help="a further folder of photos")
    add("--other-style", type=Path, nargs="+", default=[], help="lists not to imitate in style")
    add("--common-labels", default="", help="box labels, with commas; photos with none count twice")
    add("--backbone", default="timm/resnet50.a1_in1k", help="a hub name or a safetensors file")
    add("--decoder", choices=KINDS, default="lstm")
    add("--optimiser", choices=RECIPES, default="adamw")
    add("--batch", type=int, help="photos a step (default: 64, or 128 with muon)")
    add("--self-critical", type=int, default=0, metavar="EPOCHS", help="last passes, for CIDEr")
    add("--epochs", type=int, default=6, help="passes over the captions (default: 6)")
    add("--min-count", type=int, help="rarer words are unknown (default: 1 to 5, by corpus size)")
    add("-j", "--threads", type=int, default=default_threads())
    arguments = parser.parse_args()
    counts = (arguments.epochs, arguments.batch, arguments.threads)
    if any(count is not None and count < 1 for count in counts):
        parser.error("--epochs, --batch and --threads must be at least 1")
    if arguments.self_critical < 0:
        parser.error("--self-critical cannot be negative")
    return arguments


def read_splits(arguments: argparse.Namespace) -> tuple[list[list[Photo]], list[Photo]]:
    """Each list's training photos, and the validation photos. A test split is never used."""
    lists = [read_photos(source, arguments.images) for source in arguments.data]
    lists += [
        read_photos(source, arguments.images, style)
        for style, source in enumerate(arguments.other_style, start=1)
    ]
    main_style = [photo for photos in lists for photo in photos if photo.style == 0]
    if arguments.val:
        validation = [p for p in read_photos(arguments.val, arguments.images) if p.split != "test"]
    elif not (validation := [photo for photo in main_style if photo.split == "val"]):
        usable = [photo for photo in main_style if photo.split == "train"]
        count = min(MOST_HELD_OUT, max(2, round(len(usable) * HELD_OUT_SHARE)), len(usable))
        validation = random.Random(0).sample(usable, count)
    held = {photo.path for photo in validation}
    lists = [[p for p in photos if p.split == "train" and p.path not in held] for photos in lists]
    if not lists[0] or not validation:
        raise TrainingError(f"{arguments.data[0]}: has too few photos to train and validate on")
    return lists, validation


def new_decoder(
    kind: str, vocabulary: Vocabulary, captions: Sequence[str], grid_width: int
) -> AnyDecoder:
    torch.manual_seed(0)
    decoder = untrained(kind, len(vocabulary.words), grid_width)
    counts = Counter(t for text in captions for t in [*vocabulary.encode(split_words(text)), END])
    frequencies = torch.tensor([counts[token] + 1.0 for token in range(len(vocabulary.words))])
    decoder.output_bias.data = frequencies.log() - frequencies.log().mean()
    return decoder


def validate(model: Path, validation: GridSet) -> tuple[float, float]:
    """CIDEr through the engine, and a confidence below which few of these photos fall."""
    engine, wanted, given, confidences = Captioner(model), {}, {}, []
    for index in validation.readable:
        grid = validation.grids[index].astype(np.float32)
        caption = engine.caption(Grid(grid.shape, grid.tobytes()))
        confidences.append(caption.confidence)
        given[index] = [" ".join(split_words(caption.text))]
        wanted[index] = [" ".join(split_words(c)) for c in validation.views[index].photo.captions]
    least = sorted(confidences)[int(DOUBTED_SHARE * len(confidences))]
    return float(Cider().compute_score(wanted, given)[0]), math.floor(100 * least) / 100


def cache_sets(
    arguments: argparse.Namespace, work: Workspace, lists: list[list[Photo]], held: list[Photo]
) -> list[GridSet]:
    common = {label.strip() for label in arguments.common_labels.split(",")} - {""}
    sets = {
        "training": balanced_views([photo for photos in lists for photo in photos], common),
        "validation": [View(photo) for photo in held],
    }
    listed = [(str(v.photo.path.absolute()), v.mirrored) for views in sets.values() for v in views]
    work.claim("grids", {"photos": digest(listed), "backbone": arguments.backbone})
    prepare_encoder(work, arguments.backbone, lists[0], held)
    return [
        GridSet(
            views, *cache_grids(views, work.encoder_file, work.folder / name, arguments.threads)
        )
        for name, views in sets.items()
    ]


def train(arguments: argparse.Namespace) -> None:
    work = Workspace(arguments.work, arguments.decoder)
    lists, held = read_splits(arguments)
    if absent := [photo.path for photos in lists for photo in photos if not photo.path.exists()]:
        raise TrainingError(f"{absent[0]}: is one of {len(absent)} missing photos; see --images")
    training, validation = cache_sets(arguments, work, lists, held)

    captions = [text for photos in lists for photo in photos for text in photo.captions]
    min_count = arguments.min_count or min(5, 1 + len(captions) // 10_000)
    settings = {"captions": digest(captions), "epochs": arguments.epochs, "min_count": min_count}
    recipe = RECIPES[arguments.optimiser]
    recipe = replace(recipe, batch=arguments.batch or recipe.batch)
    work.claim("decoder", settings | {"muon": recipe.muon or None, "batch": arguments.batch})
    vocabulary = Vocabulary.build(captions, 1 + len(arguments.other_style), min_count)
    encoder = ModelFile.read(work.encoder_file).header["encoder"]
    width = encoder.get("width", training.grids.shape[-1])
    decoder = new_decoder(arguments.decoder, vocabulary, captions, width)
    sources = [source.name for source in arguments.data + arguments.other_style]

    def write_candidate() -> Path:
        candidate = work.path("candidate", ".cap")
        add_decoder(ModelFile.read(work.encoder_file), decoder, vocabulary).write(candidate)
        return candidate

    def keep_if_best(label: str, epoch: int) -> None:
        cider, least_confidence = validate(write_candidate(), validation)
        tqdm.write(f"{label} {epoch}: validation CIDEr {cider:.3f}")
        if not work.has("best") or cider >= work.load("best")["provenance"]["validation_cider"]:
            origin = {"backbone": arguments.backbone, "data": sources, "stage": f"{label} {epoch}"}
            scores = {"validation_cider": cider, "least_confidence": least_confidence}
            work.save_best(decoder, vocabulary, origin | scores)
            export(work, arguments.output)

    torch.set_num_threads(1)
    lessons = PhotoLessons(
        decoder,
        training,
        training.readable,
        lambda photos, seed: make_examples(vocabulary, [training.views[i] for i in photos], seed),
    )
    stage = Stage("checkpoint", recipe, lessons, arguments.epochs, partial(keep_if_best, "epoch"))
    run_stage(decoder, stage, work, arguments.threads)
    if epochs := arguments.self_critical:
        work.claim("critic", {"self_critical": epochs})
        critic = self_critical.Critic(vocabulary, training, write_candidate)
        lessons = PhotoLessons(decoder, training, critic.photos, critic.examples)
        judge = partial(keep_if_best, "self-critical epoch")
        stage = Stage("critic", self_critical.RECIPE, lessons, epochs, judge, critic.before_step)
        run_stage(decoder, stage, work, arguments.threads)
    export(work, arguments.output)
    print(f"Wrote {arguments.output}. Try: caption -m {arguments.output} photo.jpg")


def main() -> None:
    with training_command():
        train(parse_arguments())


if __name__ == "__main__":
    main()
