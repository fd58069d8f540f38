"""Trains siglip-transformer, and writes its kit. Run the same command again to resume."""

import argparse
import copy
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from caption import Captioner
from huggingface_hub import snapshot_download
from pycocoevalcap.cider.cider import Cider
from tqdm import tqdm

from tools.corpus import Photo, json_records, read_photos
from tools.model_file import ModelFile
from tools.naming import critic, kit, prepare
from tools.naming.export import add_memory, add_namer, with_name_tokens
from tools.naming.further import imagenet_pictures, sample_pictures
from tools.naming.grids import Encoded, encode_list
from tools.naming.labelled import labelled_items
from tools.naming.lessons import CaptionLessons, Item, Teacher
from tools.naming.memory import PLAIN_PHOTO, Memory
from tools.naming.network import Namer
from tools.naming.pretrained import Pretrained
from tools.naming.templates import SETTINGS
from tools.trainer import RECIPES, Recipe, Stage, default_threads, run_stage, training_command
from tools.transformer import SMALL
from tools.vocabulary import END, Vocabulary, split_words
from tools.workspace import Workspace

Weights = dict[str, torch.Tensor]

MIN_COUNT = 5
TERSE_SHARE = 0.3
FIRST_THING_BONUS = 0.5  # on the logits of the likeliest name
POLISH = replace(RECIPES["muon"], learning_rate=3e-3)
# Of ImageNet's validation pictures that are as unsure as this, nine in ten are misnamed.
DOUBT = {"least_confidence": 0.8, "least_share": 0.15}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tools.naming.train", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, nargs="+", help="lists of photos with captions, and boxes")
    add("-o", "--output", type=Path, required=True, help="the kit to write, NAME.kit")
    add("--work", type=Path, required=True, help="a folder for grids (150 KB a photo) and state")
    add("--val", type=Path, required=True, help="a validation list")
    add("--further", type=Path, required=True, help="a folder with the collections of further.py")
    add("--images", type=Path, action="append", default=[], help="a further folder of photos")
    add("--other-style", type=Path, nargs="+", default=[], help="lists not to imitate in style")
    add("--unseen", type=Path, nargs="+", default=[], help="lists whose duplicates are dropped")
    add("--backbone", type=Path, help="a folder with SigLIP's files (default: from the hub)")
    add("--epochs", type=int, default=4, help="passes over the captions (default: 4)")
    add("--self-critical", type=int, default=1, metavar="EPOCHS", help="last passes (default: 1)")
    add("--program", type=Path, default=Path("build/caption"))
    add("-j", "--threads", type=int, default=default_threads())
    return parser.parse_args()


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


def new_teacher(memory: Memory, training: Sequence[Item], styles: int) -> Teacher:
    captions = [text for item in training for text in item.photo.captions]
    # A name stays out of the vocabulary unless people wrote it, but the templates' words go in.
    phrases = [
        phrase.replace("_", "it") for text in SETTINGS.values() for phrase in text.split("|")
    ]
    vocabulary = with_name_tokens(
        Vocabulary.build(captions + phrases * MIN_COUNT, styles, MIN_COUNT)
    )
    torch.manual_seed(0)
    namer = Namer(len(vocabulary.words), memory.vectors.shape[1], SMALL)
    counts = Counter(t for text in captions for t in [*vocabulary.encode(split_words(text)), END])
    frequencies = torch.tensor([counts[token] + 1.0 for token in range(len(vocabulary.words))])
    frequencies[namer.first_name :] = len(captions) / 10
    namer.decoder.output_bias.data = frequencies.log() - frequencies.log().mean()
    labels = frozenset(box.label for item in training for box in item.photo.boxes)
    return Teacher(namer, vocabulary, memory, labels)


def validate(model: Path, teacher: Teacher, validation: Sequence[Item]) -> dict[str, float]:
    """Through the engine, at its default beam."""
    engine, wanted, given, inventions = Captioner(model), {}, {}, 0
    for index, item in enumerate(validation):
        words = split_words(engine.caption(critic.engine_grid(item)).text)
        given[index] = [" ".join(words)]
        wanted[index] = [" ".join(split_words(text)) for text in item.photo.captions]
        present = {box.label for box in item.photo.boxes}
        inventions += bool(present) and any(not own & present for own in teacher.labels_in(words))
    cider = float(Cider().compute_score(wanted, given)[0])
    return {"cider": round(cider, 3), "names_absent_object": round(inventions / len(validation), 3)}


def train(arguments: argparse.Namespace) -> None:
    work = Workspace(arguments.work)
    torch.set_num_threads(1)
    memory, training, labelled, validation = gather(arguments, work)
    sources = [source.name for source in arguments.data + arguments.other_style]
    work.claim("decoder", {"data": sources, "epochs": arguments.epochs})
    teacher = new_teacher(memory, training, 2 + len(arguments.other_style))
    whole = add_memory(ModelFile.read(work.encoder_file), memory)

    def write_candidate() -> Path:
        path = work.path("candidate", ".cap")
        add_namer(copy.deepcopy(whole), teacher.namer, teacher.vocabulary).write(path)
        return path

    def report(stage: str, epoch: int) -> None:
        """Also writes the kit, so that there is always one to try."""
        scores = validate(write_candidate(), teacher, validation)
        tqdm.write(f"{stage} {epoch}: {json.dumps(scores)}")
        file = add_memory(ModelFile.read(work.path("encoder", ".kit")), memory)
        origin = {"data": sources, "stage": f"{stage} {epoch}", "validation": scores}
        file.header.update(name=arguments.output.stem, doubt=DOUBT, provenance=origin)
        add_namer(file, teacher.namer, teacher.vocabulary).write(arguments.output)

    # For Muon's products, where the CPU has it.
    torch.backends.mkldnn.matmul.fp32_precision = "bf16"  # type: ignore[attr-defined]
    non_photos = [item for item in labelled if item.found.entries[0] != PLAIN_PHOTO]

    def teach(name: str, recipe: Recipe, items: list[Item], epochs: int) -> Weights:
        stage = Stage(name, recipe, CaptionLessons(teacher, items), epochs, partial(report, name))
        run_stage(teacher.namer, stage, work, arguments.threads)
        return copy.deepcopy(teacher.namer.state_dict())

    def criticise(name: str) -> Weights:
        judge = critic.Critic(teacher, training, non_photos, write_candidate)
        epochs, after = arguments.self_critical, partial(report, name)
        stage = Stage(name, critic.RECIPE, judge, epochs, after, judge.before_step)
        run_stage(teacher.namer, stage, work, arguments.threads)
        return copy.deepcopy(teacher.namer.state_dict())

    # The templates for photos teach it to copy names, but also to be terse. An epoch without them
    # brings detail back and costs some naming, so the model is a mix of both.
    first = teach("checkpoint", RECIPES["muon"], training + labelled, arguments.epochs)
    terse = criticise("terse-critic")
    teacher.namer.load_state_dict(first)
    teach("polish", POLISH, training + non_photos, 1)
    mixed = {name: own.lerp(terse[name], TERSE_SHARE) for name, own in criticise("critic").items()}
    mixed["decoder.output_bias"][teacher.namer.first_name + 2 :][:2] += FIRST_THING_BONUS
    teacher.namer.load_state_dict(mixed)
    report("mixed", 1)
    print(f"Wrote {arguments.output}. Put it in models/ and run: caption --pull NAME")


def main() -> None:
    with training_command():
        train(parse_arguments())


if __name__ == "__main__":
    main()
