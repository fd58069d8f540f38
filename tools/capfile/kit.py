"""A kit is a model file less its published weights, which `caption --pull` fetches and adds."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from tools.capfile.layers import Statistics, observed
from tools.capfile.model_file import ModelFile
from tools.capfile.vit import PHOTOS_AT_ONCE, smoothing_gain

REPOSITORY = "google/siglip-base-patch16-224"
REVISION = "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"
LICENCE = "Apache-2.0"
WEIGHTS = "model.safetensors"
MIDDLE = (127.5, 127.5, 127.5)


def add_smoothing(kit: ModelFile, name: str, seen: Statistics, *readers: Tensor) -> None:
    kit.add_tensor(f"calibration.{name}.shift", seen.mean)
    kit.add_tensor(f"calibration.{name}.gain", smoothing_gain(torch.cat(readers), seen))


@torch.no_grad()
def add_calibration(kit: ModelFile, tower: Any, pixels: Tensor) -> None:
    """`tower` is transformers' vision model, and `pixels` are [photos, side, side, 3] bytes."""
    watched = nn.ModuleList([tower.head.mlp.fc1])
    for block in tower.encoder.layers:
        watched.extend([block.self_attn.q_proj, block.self_attn.out_proj, block.mlp.fc1])
    with observed(watched) as seen:
        batches = (pixels.permute(0, 3, 1, 2) / MIDDLE[0] - 1).split(PHOTOS_AT_ONCE)
        cells = torch.cat([tower(batch).last_hidden_state for batch in batches])
    for index, block in enumerate(tower.encoder.layers):
        own, name = block.self_attn, f"vit.blocks.{index}"
        qkv = (own.q_proj.weight, own.k_proj.weight, own.v_proj.weight)
        add_smoothing(kit, f"{name}.qkv", seen[own.q_proj], *qkv)
        add_smoothing(kit, f"{name}.project", seen[own.out_proj], own.out_proj.weight)
        add_smoothing(kit, f"{name}.widen", seen[block.mlp.fc1], block.mlp.fc1.weight)
    add_smoothing(kit, "pool.widen", seen[tower.head.mlp.fc1], tower.head.mlp.fc1.weight)
    deviation, mean = torch.std_mean(cells.flatten(0, 1), 0)
    kit.add_tensor("calibration.vit.cells.shift", mean)
    kit.add_tensor("calibration.vit.cells.gain", 1 / deviation)


def encoder_kit(tower: Any, folder: Path, pixels: Tensor) -> ModelFile:
    """With no decoder yet. `folder` holds the weights that `tower` was loaded from."""
    config, kit = tower.config, ModelFile()
    with (folder / WEIGHTS).open("rb") as weights:
        digest = hashlib.file_digest(weights, "sha256").hexdigest()
    kit.header["name"] = "encoder"
    kit.header["source"] = {
        "family": "siglip",
        "repository": REPOSITORY,
        "revision": REVISION,
        "file": WEIGHTS,
        "bytes": (folder / WEIGHTS).stat().st_size,
        "sha256": digest,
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
        "blocks": config.num_hidden_layers,
        "width": config.hidden_size,
        "heads": config.num_attention_heads,
        "hidden_width": config.intermediate_size,
        "epsilon": config.layer_norm_eps,
    }
    add_calibration(kit, tower, pixels)
    return kit


def assemble(kit: ModelFile, folder: Path, target: Path, program: Path) -> None:
    """Has the engine make the whole model, as it will for users."""
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        kit.write(Path(scratch, "made.kit"))
        places = {"CAPTION_MODELS": scratch, "XDG_CACHE_HOME": str(Path(scratch).absolute())}
        command = [str(program), "-q", "--pull", "made", "--from", str(folder)]
        subprocess.run(command, env=os.environ | places, check=True)
        shutil.move(Path(scratch, "caption/models/made.cap"), target)
