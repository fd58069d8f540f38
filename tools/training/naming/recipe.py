"""The stages of siglip-transformer, from the memory of names to the mixed decoder."""

import argparse
import copy
import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from caption import Captioner
from huggingface_hub import snapshot_download
from tqdm import tqdm

from tools.capfile import kit
from tools.capfile.model_file import ModelFile
from tools.capfile.naming import add_copy_decoder, add_memory, with_name_tokens
from tools.data.corpus import Photo, json_records, read_photos
from tools.data.further import imagenet_pictures, sample_pictures
from tools.data.vocabulary import Vocabulary, split_words
from tools.networks.copy_decoder import CopyDecoder
from tools.networks.memory import PLAIN_PHOTO, Memory
from tools.networks.transformer import SMALL
from tools.training.captions import token_counts, unigram_bias, validation_cider
from tools.training.naming import critic, prepare
from tools.training.naming.grids import Encoded, encode_list
from tools.training.naming.labelled import labelled_items
from tools.training.naming.objective import Item, NamingLoss, NamingObjective
from tools.training.naming.pretrained import Pretrained
from tools.training.naming.templates import SETTINGS
from tools.training.trainer import RECIPES, Recipe, Stage, run_stage
from tools.training.workspace import Workspace

Weights = dict[str, torch.Tensor]

MIN_COUNT = 5
TERSE_SHARE = 0.3
FIRST_THING_BONUS = 0.5  # on the logits of the likeliest name
POLISH = replace(RECIPES["muon"], learning_rate=3e-3)
# Of ImageNet's validation pictures that are as unsure as this, nine in ten are misnamed.
DOUBT = {"least_confidence": 0.8, "least_share": 0.15}


def items_of(encoded: Encoded, memory: Memory) -> list[Item]:
    found = memory.retrieve(encoded.vectors)
    return [
        Item(encoded.photos[at], encoded.records[at], encoded.vectors[at], found[at])
        for at in encoded.readable
    ]


def gather(
    arguments: argparse.Namespace, work: Workspace
) -> tuple[Memory, list[Item], list[Item], list[Item]]:
    """The memory; then the photos to train on, the model-labelled pictures, and validation."""
    files = ["*.json", kit.WEIGHTS]
    folder = arguments.backbone or Path(
        snapshot_download(kit.REPOSITORY, revision=kit.REVISION, allow_patterns=files)
    )
    models, pictures = Pretrained(work, folder), sample_pictures(arguments.further)
    styles = dict.fromkeys(arguments.data, 0) | {
        s: n for n, s in enumerate(arguments.other_style, 1)
    }
    photos = {path: read_photos(path, arguments.images, style) for path, style in styles.items()}
    uncaptioned = [Photo(picture.path, ()) for picture in pictures]
    prepare.prepare_kit(models, photos[arguments.data[0]], uncaptioned, arguments.program)

    encode = partial(encode_list, work, threads=arguments.threads)
    validation = encode(arguments.val.stem, read_photos(arguments.val, arguments.images))
    further = encode("further", uncaptioned)
    classes = imagenet_pictures(arguments.further)
    imagenet = encode("imagenet", [Photo(path, tuple(names)) for path, names in classes.items()])
    for source in arguments.unseen:
        listed = [Photo(source.parent / line["file_name"], ()) for line in json_records(source)]
        unseen = encode(source.stem, listed).vectors
        dropped = sum(prepare.drop_duplicates(own, unseen) for own in (further, imagenet))
        print(f"Dropped {dropped} near-duplicates of {source.name}.")
    lists = [encode(source.stem, own) for source, own in photos.items()]
    if not work.has("memory"):
        prepare.save_memory(work, prepare.fit_memory(models, lists, pictures, further, imagenet))
    memory = prepare.load_memory(work)
    training = [item for own in lists for item in items_of(own, memory)]
    labelled = labelled_items(pictures, further, memory, models, [item.photo for item in training])
    return memory, training, labelled, items_of(validation, memory)


def new_criterion(memory: Memory, training: Sequence[Item], styles: int) -> NamingLoss:
    captions = [text for item in training for text in item.photo.captions]
    # A name stays out of the vocabulary unless people wrote it, but the templates' words go in.
    phrases = [
        phrase.replace("_", "it") for text in SETTINGS.values() for phrase in text.split("|")
    ]
    vocabulary = with_name_tokens(
        Vocabulary.build(captions + phrases * MIN_COUNT, styles, MIN_COUNT)
    )
    torch.manual_seed(0)
    network = CopyDecoder(len(vocabulary.words), memory.vectors.shape[1], SMALL)
    counts = token_counts(vocabulary, captions)
    counts[network.first_name :] = len(captions) / 10
    network.decoder.output_bias.data = unigram_bias(counts)
    labels = frozenset(box.label for item in training for box in item.photo.boxes)
    return NamingLoss(network, vocabulary, memory, labels)


def validate(model: Path, criterion: NamingLoss, validation: Sequence[Item]) -> dict[str, float]:
    """Through the engine, at its default beam."""
    engine, captions, inventions = Captioner(model), [], 0
    for item in validation:
        captions.append(engine.caption(critic.engine_grid(item)).text)
        inventions += criterion.invents(item.photo, split_words(captions[-1]))
    cider = validation_cider(captions, [item.photo for item in validation])
    return {"cider": round(cider, 3), "names_absent_object": round(inventions / len(validation), 3)}


def train(arguments: argparse.Namespace) -> None:
    work = Workspace(arguments.work)
    torch.set_num_threads(1)
    memory, training, labelled, validation = gather(arguments, work)
    sources = [source.name for source in arguments.data + arguments.other_style]
    work.claim("decoder", {"data": sources, "epochs": arguments.epochs})
    criterion = new_criterion(memory, training, 2 + len(arguments.other_style))
    whole = add_memory(ModelFile.read(work.encoder_file), memory)

    def write_candidate() -> Path:
        path = work.path("candidate", ".cap")
        add_copy_decoder(copy.deepcopy(whole), criterion.network, criterion.vocabulary).write(path)
        return path

    def report(stage: str, epoch: int) -> None:
        """Also writes the kit, so that there is always one to try."""
        scores = validate(write_candidate(), criterion, validation)
        tqdm.write(f"{stage} {epoch}: {json.dumps(scores)}")
        file = add_memory(ModelFile.read(work.path("encoder", ".kit")), memory)
        origin = {"data": sources, "stage": f"{stage} {epoch}", "validation": scores}
        file.header.update(name=arguments.output.stem, doubt=DOUBT, provenance=origin)
        add_copy_decoder(file, criterion.network, criterion.vocabulary).write(arguments.output)

    # For Muon's products, where the CPU has it.
    torch.backends.mkldnn.matmul.fp32_precision = "bf16"  # type: ignore[attr-defined]
    non_photos = [item for item in labelled if item.found.entries[0] != PLAIN_PHOTO]

    def cross_entropy_stage(name: str, recipe: Recipe, items: list[Item], epochs: int) -> Weights:
        stage = Stage(
            name, recipe, NamingObjective(criterion, items), epochs, partial(report, name)
        )
        run_stage(criterion.network, stage, work, arguments.threads)
        return copy.deepcopy(criterion.network.state_dict())

    def self_critical_stage(name: str) -> Weights:
        objective = critic.SelfCritical(criterion, training, non_photos, write_candidate)
        epochs, after = arguments.self_critical, partial(report, name)
        stage = Stage(name, critic.RECIPE, objective, epochs, after, objective.sampler.before_step)
        run_stage(criterion.network, stage, work, arguments.threads)
        return copy.deepcopy(criterion.network.state_dict())

    # The templates for photos teach it to copy names, but also to be terse. An epoch without them
    # brings detail back and costs some naming, so the model is a mix of both.
    first = cross_entropy_stage(
        "checkpoint", RECIPES["muon"], training + labelled, arguments.epochs
    )
    terse = self_critical_stage("terse-critic")
    criterion.network.load_state_dict(first)
    cross_entropy_stage("polish", POLISH, training + non_photos, 1)
    polished = self_critical_stage("critic")
    mixed = {name: own.lerp(terse[name], TERSE_SHARE) for name, own in polished.items()}
    mixed["decoder.output_bias"][criterion.network.first_name + 2 :][:2] += FIRST_THING_BONUS
    criterion.network.load_state_dict(mixed)
    report("mixed", 1)
    print(f"Wrote {arguments.output}. Put it in models/ and run: caption --pull NAME")
