"""The recipe of a captioner: a frozen encoder's grids, cross-entropy, and then CIDEr."""

import argparse
import math
import random
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from caption import Captioner
from tqdm import tqdm

from tools.capfile.decoders import add_decoder
from tools.capfile.model_file import ModelFile
from tools.data.corpus import Photo, read_photos
from tools.data.examples import make_examples
from tools.data.grid_cache import cache_grids
from tools.data.views import View, balanced_views
from tools.data.vocabulary import Vocabulary
from tools.errors import TrainingError
from tools.networks.decoders import AnyDecoder, untrained
from tools.training import self_critical
from tools.training.captions import token_counts, unigram_bias, validation_cider
from tools.training.encoder import prepare_encoder
from tools.training.export import export
from tools.training.objective import CaptionObjective, GridSet
from tools.training.trainer import RECIPES, Stage, digest, run_stage
from tools.training.workspace import Workspace

HELD_OUT_SHARE, MOST_HELD_OUT = 0.05, 500
DOUBTED_SHARE = 0.03  # of the validation photos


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
    decoder.output_bias.data = unigram_bias(token_counts(vocabulary, captions))
    return decoder


def validate(model: Path, validation: GridSet) -> tuple[float, float]:
    """CIDEr through the engine, and a confidence below which few of these photos fall."""
    engine = Captioner(model)
    captions = [engine.caption(validation.engine_grid(index)) for index in validation.readable]
    photos = [validation.views[index].photo for index in validation.readable]
    cider = validation_cider([caption.text for caption in captions], photos)
    least = sorted(caption.confidence for caption in captions)[int(DOUBTED_SHARE * len(captions))]
    return cider, math.floor(100 * least) / 100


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
    objective = CaptionObjective(
        decoder,
        training,
        training.readable,
        lambda photos, seed: make_examples(vocabulary, [training.views[i] for i in photos], seed),
    )
    stage = Stage("checkpoint", recipe, objective, arguments.epochs, partial(keep_if_best, "epoch"))
    run_stage(decoder, stage, work, arguments.threads)
    if epochs := arguments.self_critical:
        work.claim("critic", {"self_critical": epochs})
        critic = self_critical.SelfCritical(vocabulary, training, write_candidate)
        objective = CaptionObjective(decoder, training, critic.photos, critic.examples)
        after = partial(keep_if_best, "self-critical epoch")
        stage = Stage(
            "critic", self_critical.RECIPE, objective, epochs, after, critic.sampler.before_step
        )
        run_stage(decoder, stage, work, arguments.threads)
    export(work, arguments.output)
    print(f"Wrote {arguments.output}. Try: caption -m {arguments.output} photo.jpg")
