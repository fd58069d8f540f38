"""Converts a checkpoint of sgrvinod/a-PyTorch-Tutorial-to-Image-Captioning, in float."""

import json
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from tools.capfile.cnn import float_encoder_file
from tools.capfile.inert_pickle import StandIn, module_tensors, read_checkpoint
from tools.capfile.model_file import ModelFile
from tools.data.corpus import read_text
from tools.data.vocabulary import FUNCTION_WORDS
from tools.errors import ModelError
from tools.networks.dinov2 import DEVIATION, MEAN
from tools.networks.resnet import resnet_trunk

PHOTO_SIDE, MOST_WORDS = 256, 50
TORCHVISION_NAMES = {"0": "conv1", "1": "bn1", **{str(3 + n): f"layer{n}" for n in range(1, 5)}}


def encoder_file(module: StandIn) -> ModelFile:
    weights = {}
    for name, values in module_tensors(module).items():
        _, index, rest = name.split(".", 2)
        weights[f"{TORCHVISION_NAMES[index]}.{rest}"] = values
    trunk, stage_ends = resnet_trunk(weights)
    file = float_encoder_file(trunk)
    size = {"width": PHOTO_SIDE, "height": PHOTO_SIDE}
    file.header["image"] = {**size, "mean": MEAN, "deviation": DEVIATION, "filter": "bilinear"}
    pooling = {"op": "average", "input": stage_ends[-1], "side": module.state["enc_image_size"]}
    file.header["encoder"]["operations"].append(pooling)
    return file


def add_decoder(file: ModelFile, tensors: dict[str, Tensor]) -> None:
    layers = {
        "start": ["init_h", "init_c"],
        "key": ["attention.encoder_att"],
        "query": ["attention.decoder_att"],
        "gate": ["f_beta"],
        "output": ["fc"],
    }
    for name, parts in layers.items():
        weight, bias = (torch.cat([tensors[f"{p}.{r}"] for p in parts]) for r in ("weight", "bias"))
        file.add_float_layer(name, weight, bias)
    weight = torch.cat([tensors["decode_step.weight_ih"], tensors["decode_step.weight_hh"]], 1)
    file.add_float_layer(
        "lstm", weight, tensors["decode_step.bias_ih"] + tensors["decode_step.bias_hh"]
    )
    # The score's bias is the same for every cell, and so changes no map.
    file.add_tensor("score.weight", tensors["attention.full_att.weight"][0])
    file.add_tensor("embedding.weight", tensors["embedding.weight"].half())
    file.header["decoder"] = {
        "kind": "lstm",
        "attention": "additive",
        "attends_first": True,
        "relu": True,
        "plain": True,
        "hidden_width": len(tensors["init_h.bias"]),
        "attention_width": len(tensors["attention.encoder_att.bias"]),
    }


def read_language(path: Path, size: int) -> dict[str, Any]:
    """The original's search: no rules, and no allowance for length."""
    try:
        numbers = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise ModelError(f"{path}: is not JSON: {error}") from error
    special = ("<pad>", "<unk>", "<start>", "<end>")
    if not isinstance(numbers, dict) or not set(special) <= set(numbers):
        raise ModelError(f"{path}: is no word map with {', '.join(special)}")
    if len(numbers) != size or any(token not in numbers.values() for token in (0, size - 1)):
        raise ModelError(
            f"{path}: has {len(numbers)} words, but the checkpoint was made for {size}"
        )
    words = {token: word for word, token in numbers.items() if isinstance(token, int)}
    if sorted(words) != list(range(size)):
        raise ModelError(f"{path}: does not number its words from 0 to {size - 1}")
    return {
        "tokens": "words",
        "vocabulary": [words[token] or "<blank>" for token in range(size)],
        "start": numbers["<start>"],
        "end": numbers["<end>"],
        "unknown": numbers["<unk>"],
        "not_words": [numbers[word] for word in (*special, "") if word in numbers],
        "function_words": [token for token in range(size) if words[token] in FUNCTION_WORDS],
        "dangling": [],
        "allow_loops": True,
        "min_words": 1,
        "max_words": MOST_WORDS,
        "length_power": 0,
    }


def convert(checkpoint: Path, word_map: Path) -> ModelFile:
    content = read_checkpoint(checkpoint)
    try:
        file, tensors = encoder_file(content["encoder"]), module_tensors(content["decoder"])
        add_decoder(file, tensors)
    except (LookupError, AttributeError, TypeError, ValueError, RuntimeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ModelError(f"{checkpoint}: is not of that tutorial's structure: {cause}") from error
    file.header.update(
        name="sgrvinod",
        language=read_language(word_map, len(tensors["fc.bias"])),
        provenance={"imported_from": checkpoint.name},
    )
    return file
