"""Converts a BLIP captioner (Li et al. 2022), from the hub or from a folder."""

import argparse
import json
import pickle
import random
from pathlib import Path
from typing import Any

import numpy as np
import torch
from caption import CaptionError, Image
from huggingface_hub import snapshot_download
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from tools.capfile.model_file import ModelFile
from tools.capfile.transformer import add_transformer
from tools.capfile.vit import vit_file
from tools.data.corpus import PHOTO_SUFFIXES, read_text
from tools.data.vocabulary import FUNCTION_WORDS
from tools.errors import ModelError
from tools.networks.blip import blip_decoder, blip_encoder

WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")
CALIBRATION_VIEWS = 32


def download(name: str, *patterns: str) -> Path:
    try:
        return Path(snapshot_download(name, allow_patterns=list(patterns)))
    except Exception as error:  # the hub's client raises those of its HTTP library too
        cause = " ".join(str(error).split())
        raise ModelError(f"{name}: is no folder, and cannot be downloaded: {cause}") from error


def fetch(source: str) -> Path:
    """Weights take a gigabyte, so they come last, and in one format only."""
    if Path(source).is_dir():
        return Path(source)
    folder = download(source, "*.json", "vocab.txt")
    read_config(folder)
    for name in WEIGHT_FILES:
        if (download(source, name) / name).exists():
            break
    return folder


def read_config(folder: Path) -> dict[str, Any]:
    try:
        config = json.loads(read_text(folder / "config.json"))
    except ValueError as error:
        raise ModelError(f"{folder}: its config.json is damaged: {error}") from error
    kinds = config.get("architectures") if isinstance(config, dict) else None
    if kinds != ["BlipForConditionalGeneration"]:
        raise ModelError(f"{folder}: holds {kinds or 'an unnamed model'}, not a BLIP captioner")
    return dict(config)


def read_tensors(folder: Path) -> dict[str, Tensor]:
    safe, pickled = (folder / name for name in WEIGHT_FILES)
    if not safe.exists() and not pickled.exists():
        raise ModelError(f"{folder}: has neither {safe.name} nor {pickled.name}")
    tensors = load_file(safe) if safe.exists() else torch.load(pickled, "cpu", weights_only=True)
    return {name: values.float() for name, values in tensors.items()}


def read_pieces(folder: Path) -> list[str]:
    if (folder / "vocab.txt").exists():
        return read_text(folder / "vocab.txt").rstrip("\n").split("\n")
    numbers = json.loads(read_text(folder / "tokenizer.json"))["model"]["vocab"]
    return sorted(numbers, key=numbers.get)


def blip_language(pieces: list[str], size: int, text: dict[str, Any]) -> dict[str, Any]:
    """With no rules against loops or endings, so that it writes what `transformers` does."""
    pieces = pieces[:size] + [f"[added {token}]" for token in range(len(pieces), size)]
    spells = [p.removeprefix("##").isalnum() or p in ("-", "'", ",") for p in pieces]
    return {
        "tokens": "word_pieces",
        "vocabulary": pieces,
        "start": text.get("bos_token_id", 30522),
        "end": text.get("sep_token_id", 102),
        "unknown": pieces.index("[UNK]"),
        "not_words": [token for token in range(size) if not spells[token]],
        "function_words": [token for token in range(size) if pieces[token] in FUNCTION_WORDS],
        "dangling": [],
        "allow_loops": True,
        "min_words": 1,
        "max_words": 20,
        "length_power": 1,
    }


def calibration_views(folder: Path, side: int) -> Tensor:
    """Whole photos, and then crops of them if there are too few."""
    paths = sorted(p for p in folder.rglob("*") if p.suffix.lower() in PHOTO_SUFFIXES)
    if not paths:
        raise ModelError(f"{folder}: holds no photos to calibrate on")
    chooser, views = random.Random(0), []
    chooser.shuffle(paths)
    for index in range(CALIBRATION_VIEWS):
        size = side if index < len(paths) else chooser.randint(side, 2 * side)
        image = Image.open(paths[index % len(paths)], size).resize(size, size)
        top, left = chooser.randint(0, size - side), chooser.randint(0, size - side)
        pixels = np.frombuffer(image.pixels, np.uint8).reshape(size, size, 3)
        views.append(pixels[top : top + side, left : left + side, :][:, :: (-1) ** index])
    return torch.from_numpy(np.stack(views))


def convert(folder: Path, calibration: Path | None) -> ModelFile:
    """In float if there are no photos to calibrate on."""
    config = read_config(folder)
    try:
        settings = [folder / f"{kind}_config.json" for kind in ("preprocessor", "processor")]
        image = json.loads(read_text(next(filter(Path.exists, settings), settings[0])))
        tensors = read_tensors(folder)
        vit = blip_encoder(tensors, config["vision_config"], image.get("image_processor", image))
        decoder = blip_decoder(tensors, config["text_config"], vit.shape.width)
        language = blip_language(read_pieces(folder), len(decoder.embedding), config["text_config"])
    except KeyError as error:
        raise ModelError(f"{folder}: lacks {error}") from error
    except (ValueError, RuntimeError, EOFError, SafetensorError, pickle.PickleError) as error:
        raise ModelError(f"{folder}: is damaged: {' '.join(str(error).split())[:200]}") from error
    try:
        file = vit_file(vit, calibration_views(calibration, vit.side) if calibration else None)
    except CaptionError as error:
        raise ModelError(f"cannot calibrate on {error}") from error
    file.header["language"] = language
    add_transformer(file, decoder)
    return file


def import_blip(arguments: argparse.Namespace) -> ModelFile:
    folder = fetch(arguments.source)
    print("Converting; this takes a few minutes.", flush=True)
    file = convert(folder, None if arguments.float else arguments.calibration)
    name = Path(arguments.source).resolve().name
    file.header["name"] = f"{name}-float" if arguments.float else name
    file.header["provenance"] = {"imported_from": name}
    return file
