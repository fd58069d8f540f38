"""The stages before the decoder: the encoder's kit, the grids and the memory. Each is kept."""

import random
from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path

import torch
from torch import Tensor

from tools.capfile.kit import assemble, encoder_kit
from tools.capfile.model_file import ModelFile
from tools.data.corpus import Photo
from tools.data.entries import Entry
from tools.data.further import Picture
from tools.networks.memory import Memory
from tools.training.encoder import readable_pixels
from tools.training.naming.calibrate import with_penalties, with_plain_photo, with_subject_prior
from tools.training.naming.embed import first_memory, with_rule_penalties
from tools.training.naming.grids import Encoded
from tools.training.naming.pretrained import Pretrained
from tools.training.workspace import Workspace

CALIBRATION_PHOTOS, CALIBRATION_PICTURES = 64, 32
DUPLICATE = 0.95  # a cosine


def prepare_kit(
    models: Pretrained, photos: Sequence[Photo], pictures: Sequence[Photo], program: Path
) -> ModelFile:
    work, chooser = models.work, random.Random(0)
    path = work.path("encoder", ".kit")
    if not path.exists():
        tower = models.siglip.vision_model
        side, parts = tower.config.image_size, []
        for own, count in ((photos, CALIBRATION_PHOTOS), (pictures, CALIBRATION_PICTURES)):
            parts.append(readable_pixels(chooser.sample(own, len(own)), count, side))
        encoder_kit(tower, models.folder, torch.cat(parts)).write(path)
    if not work.encoder_file.exists():
        assemble(ModelFile.read(path), models.folder, work.encoder_file, program)
    return ModelFile.read(path)


def drop_duplicates(encoded: Encoded, unseen: Tensor) -> int:
    """Of pictures that are kept for measuring. Returns how many there were."""
    closest = (encoded.vectors @ unseen.T).amax(1)
    count = len(encoded.readable)
    encoded.readable = [at for at in encoded.readable if closest[at] < DUPLICATE]
    return count - len(encoded.readable)


def fit_memory(
    models: Pretrained,
    lists: Sequence[Encoded],
    pictures: Sequence[Picture],
    further: Encoded,
    imagenet: Encoded,
) -> Memory:
    """The captions of `imagenet` are its class names."""
    labelled = [at for at in further.readable if pictures[at].label and pictures[at].is_photo]
    subjects = torch.cat([further.vectors[labelled], imagenet.vectors[imagenet.readable]])
    texts: list[Sequence[str]] = [[pictures[at].label] for at in labelled]
    texts += [imagenet.photos[at].captions for at in imagenet.readable]
    memory = with_subject_prior(first_memory(models), subjects, texts)

    vectors = []
    for own in lists:  # only several captions say enough to show that a name is wrong
        rich = [at for at in own.readable if len(own.photos[at].captions) > 1]
        vectors.append(own.vectors[rich])
        for photo in (own.photos[at] for at in rich):
            texts.append([*photo.captions, *(box.label for box in photo.boxes)])
    memory = with_penalties(memory, torch.cat([subjects, *vectors]), texts)

    is_photo = [True] * len(vectors[0]) + [pictures[at].is_photo for at in further.readable]
    seen = torch.cat([vectors[0], further.vectors[further.readable]])
    return with_plain_photo(with_rule_penalties(memory), seen, torch.tensor(is_photo))


def save_memory(work: Workspace, memory: Memory) -> None:
    work.save("memory", (list(map(astuple, memory.entries)), memory.vectors, memory.priors))


def load_memory(work: Workspace) -> Memory:
    entries, vectors, priors = work.load("memory")
    return Memory([Entry(*fields) for fields in entries], vectors, priors)
