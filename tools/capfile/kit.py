"""A kit is a model file less its published weights, which `caption --pull` fetches and adds."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from tools.capfile.layers import Statistics, observed
from tools.capfile.model_file import ModelFile
from tools.capfile.vit import PHOTOS_AT_ONCE, smoothing_gain

REPOSITORY = "google/siglip-base-patch16-224"
REVISION = "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"
SIGLIP2_REPOSITORY = "google/siglip2-base-patch16-224"
SIGLIP2_REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
LICENCE = "Apache-2.0"
WEIGHTS, TOKENIZER = "model.safetensors", "tokenizer.json"
MIDDLE = (127.5, 127.5, 127.5)
SENTENCES_AT_ONCE = 16


def add_smoothing(kit: ModelFile, name: str, seen: Statistics, *readers: Tensor) -> None:
    kit.add_tensor(f"calibration.{name}.shift", seen.mean)
    kit.add_tensor(f"calibration.{name}.gain", smoothing_gain(torch.cat(readers), seen))


def smoothed_layers(tower: Any, last: nn.Linear) -> nn.ModuleList:
    layers = nn.ModuleList([last])
    for block in tower.encoder.layers:
        layers.extend([block.self_attn.q_proj, block.self_attn.out_proj, block.mlp.fc1])
    return layers


def smooth_blocks(
    kit: ModelFile, prefix: str, tower: Any, seen: dict[nn.Module, Statistics]
) -> None:
    for index, block in enumerate(tower.encoder.layers):
        own, name = block.self_attn, f"{prefix}.blocks.{index}"
        qkv = (own.q_proj.weight, own.k_proj.weight, own.v_proj.weight)
        add_smoothing(kit, f"{name}.qkv", seen[own.q_proj], *qkv)
        add_smoothing(kit, f"{name}.project", seen[own.out_proj], own.out_proj.weight)
        add_smoothing(kit, f"{name}.widen", seen[block.mlp.fc1], block.mlp.fc1.weight)


@torch.no_grad()
def add_calibration(kit: ModelFile, tower: Any, pixels: Tensor) -> None:
    """`tower` is transformers' vision model, and `pixels` are [photos, side, side, 3] bytes."""
    with observed(smoothed_layers(tower, tower.head.mlp.fc1)) as seen:
        batches = (pixels.permute(0, 3, 1, 2) / MIDDLE[0] - 1).split(PHOTOS_AT_ONCE)
        cells = torch.cat([tower(batch).last_hidden_state for batch in batches])
    smooth_blocks(kit, "vit", tower, seen)
    add_smoothing(kit, "pool.widen", seen[tower.head.mlp.fc1], tower.head.mlp.fc1.weight)
    deviation, mean = torch.std_mean(cells.flatten(0, 1), 0)
    kit.add_tensor("calibration.vit.cells.shift", mean)
    kit.add_tensor("calibration.vit.cells.gain", 1 / deviation)


@torch.no_grad()
def add_text_calibration(kit: ModelFile, tower: Any, tokens: Tensor) -> None:
    """`tower` is transformers' text model, and `tokens` are [sentences, positions]."""
    with observed(smoothed_layers(tower, tower.head)) as seen:
        for batch in tokens.split(SENTENCES_AT_ONCE):
            tower(batch)
    smooth_blocks(kit, "text", tower, seen)
    add_smoothing(kit, "text.head", seen[tower.head], tower.head.weight)


def pinned(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return {"file": path.name, "bytes": path.stat().st_size, "sha256": digest}


def stack_sizes(config: Any) -> dict[str, Any]:
    return {
        "blocks": config.num_hidden_layers,
        "width": config.hidden_size,
        "heads": config.num_attention_heads,
        "hidden_width": config.intermediate_size,
        "epsilon": config.layer_norm_eps,
    }


def encoder_kit(tower: Any, folder: Path, pixels: Tensor) -> ModelFile:
    """With no decoder yet. `folder` holds the weights that `tower` was loaded from."""
    config, kit = tower.config, ModelFile()
    kit.header["name"] = "encoder"
    kit.header["source"] = {
        "family": "siglip",
        "repository": REPOSITORY,
        "revision": REVISION,
        **pinned(folder / WEIGHTS),
        "licence": LICENCE,
    }
    side = config.image_size
    kit.header["image"] = {"width": side, "height": side, "mean": MIDDLE, "deviation": MIDDLE}
    kit.header["encoder"] = {
        "kind": "vit",
        "precision": "int8",
        "cells_only": True,
        "tanh_gelu": True,
        "patch": config.patch_size,
        **stack_sizes(config),
    }
    add_calibration(kit, tower, pixels)
    return kit


def text_tokens(folder: Path, sentences: Sequence[str], positions: int) -> Tensor:
    """[sentences, positions], as SigLIP 2 learnt them: in lower case, ended, and padded."""
    tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
    tokenizer.enable_truncation(positions)
    tokenizer.enable_padding(length=positions)
    lines = [" ".join(sentence.lower().split()) for sentence in sentences]
    return torch.tensor([encoding.ids for encoding in tokenizer.encode_batch(lines)])


def siglip2_kit(model: Any, folder: Path, pixels: Tensor, sentences: Sequence[str]) -> ModelFile:
    """Both towers, with no decoder yet. `model` is the SiglipModel that `folder` holds."""
    kit, config = encoder_kit(model.vision_model, folder, pixels), model.config.text_config
    kit.header["source"] |= {
        "family": "siglip2",
        "repository": SIGLIP2_REPOSITORY,
        "revision": SIGLIP2_REVISION,
        "tokenizer": pinned(folder / TOKENIZER),
    }
    kit.header["image"]["filter"] = "bilinear"
    positions = config.max_position_embeddings
    sizes = {"positions": positions, "vocabulary_size": config.vocab_size}
    kit.header["text"] = stack_sizes(config) | sizes
    add_text_calibration(kit, model.text_model, text_tokens(folder, sentences, positions))
    return kit


def assemble(kit: ModelFile, folder: Path, target: Path, program: Path) -> None:
    """Has the engine make the whole model, as it will for users."""
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        kit.write(Path(scratch, "made.kit"))
        places = {"CAPTION_MODELS": scratch, "XDG_CACHE_HOME": str(Path(scratch).absolute())}
        command = [str(program), "-q", "--pull", "made", "--from", str(folder)]
        subprocess.run(command, env=os.environ | places, check=True)
        shutil.move(Path(scratch, "caption/models/made.cap"), target)
