"""What siglip2-transformer learns from. Each part is computed on first need, and kept."""

import argparse
import random
from collections.abc import Sequence
from dataclasses import astuple
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import snapshot_download
from torch import Tensor
from transformers import SiglipModel

from tools.capfile.kit import SIGLIP2_REPOSITORY, assemble, siglip2_kit
from tools.capfile.model_file import ModelFile
from tools.data.corpus import Photo
from tools.data.entries import Entry
from tools.networks.memory import Memory
from tools.training.naming.calibrate import fitted
from tools.training.naming.embed import first_memory
from tools.training.naming.export import encoding_kit
from tools.training.naming.grids import Encoded, encode_list, vectors_of
from tools.training.naming.pictures import Pictures
from tools.training.naming.pretrained import Pretrained
from tools.training.naming.views import SiglipView
from tools.training.workspace import Workspace

GPT2 = "distilbert/distilgpt2"
CALIBRATION_PICTURES, CALIBRATION_SENTENCES = 32, 96
WORN_SHARE = 0.5
PART = 1000  # pictures to a file of grids, so that further labels need only further files
DUPLICATE = 0.95  # the cosine from which two pictures are taken for the same


class Material:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments, self.threads = arguments, arguments.threads
        self.work, self.pictures = Workspace(arguments.work), Pictures.read(arguments)
        self.work.folder.mkdir(parents=True, exist_ok=True)
        self.models = Pretrained(self.work, self.folder_of(GPT2), self.threads)
        if not self.work.encoder_file.exists():
            kit, folder = encoding_kit(self.towers), self.folder_of(SIGLIP2_REPOSITORY)
            assemble(kit, folder, self.work.encoder_file, arguments.program)

    def folder_of(self, repository: str) -> Path:
        if self.arguments.published:
            return Path(self.arguments.published, Path(repository).name)
        return Path(snapshot_download(repository, allow_patterns=["*.json", "model.safetensors"]))

    @cached_property
    def towers(self) -> ModelFile:
        path = self.work.path("towers", ".kit")
        if not path.exists():
            folder, chooser = self.folder_of(SIGLIP2_REPOSITORY), random.Random(0)
            model: Any = SiglipModel.from_pretrained(folder, dtype=torch.float32)
            side = model.config.vision_config.image_size
            views = map(SiglipView, self.pictures.labelled[:CALIBRATION_PICTURES])
            pixels = torch.from_numpy(np.stack([view.pixels(side) for view in views]))
            photos = chooser.sample(self.pictures.captioned, CALIBRATION_SENTENCES)
            sentences = [photo.captions[0] for photo in photos]
            siglip2_kit(model, folder, pixels, sentences).write(path)
        return ModelFile.read(path)

    def encode(self, name: str, photos: Sequence[Photo], wear: float) -> list[Encoded]:
        views = [SiglipView(own, wear=wear) for own in photos]
        parts = (views[start : start + PART] for start in range(0, len(views), PART))
        encode = partial(encode_list, self.work, self.work.encoder_file, name, threads=self.threads)
        return [own for part in parts for own in encode(part)]

    @cached_property
    def unseen_vectors(self) -> Tensor:
        return vectors_of(self.encode("unseen", self.pictures.unseen, 0))

    def usable(self, name: str, photos: Sequence[Photo]) -> list[Encoded]:
        """Those that are not among the pictures kept for measuring."""
        encoded = self.encode(name, photos, WORN_SHARE)
        is_new = (vectors_of(encoded) @ self.unseen_vectors.T).amax(1) < DUPLICATE
        return [own for own, new in zip(encoded, is_new, strict=True) if new]

    @cached_property
    def labelled(self) -> list[Encoded]:
        usable = self.usable("labelled", self.pictures.labelled)
        return [own for own in usable if own.view.photo.path in self.pictures.labels]

    @cached_property
    def captioned(self) -> list[Encoded]:
        """Every photo that has people's captions."""
        both = [own for own in self.labelled if own.view.photo.captions]
        return both + self.usable("captioned", self.pictures.captioned)

    @cached_property
    def memory(self) -> Memory:
        if not self.work.has("memory"):
            classes = self.pictures.classes
            further = [own for own in self.labelled if own.view.photo.path in classes]
            memory = fitted(
                first_memory(self.models),
                [(own.view.photo, own.vector) for own in self.captioned],
                [(classes[own.view.photo.path], own.vector) for own in further],
            )
            entries = list(map(astuple, memory.entries))
            self.work.save("memory", (entries, memory.vectors, memory.priors))
        entries, vectors, priors = self.work.load("memory")
        return Memory([Entry(*fields) for fields in entries], vectors, priors)
