"""Puts a Vision Transformer into a model file, in float or fitted to int8."""

import copy
from dataclasses import asdict

import torch
from torch import Tensor, nn

from tools.capfile.layers import Statistics, add_linear, add_norm, observed, scale_queries
from tools.capfile.model_file import ModelFile
from tools.networks.vit import Vit, VitBlock

SPAN = 4
PHOTOS_AT_ONCE = 4


def smoothing_gain(weight: Tensor, seen: Statistics) -> Tensor:
    """Splits each channel's size between inputs and weights (SmoothQuant, Xiao et al. 2023)."""
    spread, weights = seen.covariance.diagonal().sqrt(), weight.norm(dim=0)
    gain: Tensor = (
        weights.clamp_min(weights.mean() / 16) / spread.clamp_min(spread.mean() / 16)
    ).sqrt()
    return gain.nan_to_num(1, 1).clamp(1e-4, 1e4)


def balance(layer: nn.Linear, seen: Statistics) -> tuple[Tensor, Tensor]:
    """Has `layer` read (input - shift) * gain, so that no channel sets a row's scale alone."""
    gain = smoothing_gain(layer.weight, seen)
    shift = seen.mean
    layer.bias.add_(layer.weight @ shift)
    layer.weight /= gain
    seen.mean, seen.covariance = torch.zeros_like(shift), seen.covariance * gain * gain[:, None]
    return shift, gain


def balance_block(block: VitBlock, seen: dict[nn.Module, Statistics]) -> None:
    """Leaves what the block computes unchanged."""
    for norm, layer in ((block.attention_norm, block.qkv), (block.mlp_norm, block.widen)):
        shift, gain = balance(layer, seen[layer])
        norm.weight.mul_(gain)
        norm.bias.sub_(shift).mul_(gain)
    # Attention's weights sum to one, so a shift of the values passes through it.
    shift, gain = balance(block.project, seen[block.project])
    block.qkv.weight[-len(gain) :] *= gain[:, None]
    block.qkv.bias[-len(gain) :].sub_(shift).mul_(gain)


@torch.no_grad()
def vit_file(vit: Vit, calibration: Tensor | None = None) -> ModelFile:
    """Int8 if there are [photos, side, side, 3] bytes to calibrate on, and float otherwise."""
    file = ModelFile()
    file.header["name"] = "encoder"
    size = {"width": vit.side, "height": vit.side}
    file.header["image"] = {**size, "mean": vit.mean, "deviation": vit.deviation}
    precision = "float32" if calibration is None else "int8"
    section = {"kind": "vit", "precision": precision, "patch": vit.patch}
    file.header["encoder"] = {**section, **asdict(vit.shape)}
    file.add_tensor("vit.positions.weight", vit.positions)
    add_norm(file, "vit.last_norm", vit.last_norm)

    batches = [] if calibration is None else calibration.split(PHOTOS_AT_ONCE)
    with observed(vit.embed) as seen:
        tokens = [vit.first_tokens(batch) for batch in batches]
    add_linear(file, "vit.embed", vit.embed, seen=seen.get(vit.embed))
    for index, original in enumerate(vit.blocks):
        assert isinstance(original, VitBlock)
        block = copy.deepcopy(original)
        with observed(block) as seen:
            tokens = [block(batch) for batch in tokens]
        if seen:
            balance_block(block, seen)
        scale_queries(block.qkv, vit.shape)
        for name, layer in block.named_children():
            if isinstance(layer, nn.Linear):
                add_linear(file, f"vit.blocks.{index}.{name}", layer, SPAN, seen.get(layer))
            else:
                add_norm(file, f"vit.blocks.{index}.{name}", layer)
    return file
