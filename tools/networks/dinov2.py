"""Turns DINOv2 (Oquab et al. 2023), as `transformers` names its tensors, into our ViT."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from tools.networks.vit import StackShape, Vit

GRID_SIDE = 14
HEAD_WIDTH = 64  # in every size of DINOv2
MEAN, DEVIATION = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)


def is_dinov2(tensors: dict[str, Tensor]) -> bool:
    return {"encoder.layer.0.layer_scale1.lambda1", "encoder.layer.0.mlp.fc1.weight"} <= set(
        tensors
    ) and "embeddings.register_tokens" not in tensors


def resized_positions(tensors: dict[str, Tensor]) -> Tensor:
    table = tensors["embeddings.position_embeddings"][0]
    square = table[1:].T.unflatten(1, (math.isqrt(len(table) - 1), -1))
    cells = functional.interpolate(square[None], (GRID_SIDE, GRID_SIDE), mode="bicubic")[0]
    return torch.cat([table[:1] + tensors["embeddings.cls_token"][0], cells.flatten(1).T])


def block_weights(tensors: dict[str, Tensor], block: int, role: str) -> dict[str, Tensor]:
    def get(name: str) -> Tensor:
        return tensors[f"encoder.layer.{block}.{name}.{role}"]

    def scaled(name: str, scale: int) -> Tensor:
        gains = tensors[f"encoder.layer.{block}.layer_scale{scale}.lambda1"]
        return get(name) * (gains[:, None] if role == "weight" else gains)

    layers = {
        "attention_norm": get("norm1"),
        "qkv": torch.cat([get(f"attention.attention.{p}") for p in ("query", "key", "value")]),
        "project": scaled("attention.output.dense", 1),
        "mlp_norm": get("norm2"),
        "widen": get("mlp.fc1"),
        "narrow": scaled("mlp.fc2", 2),
    }
    return {f"blocks.{block}.{name}.{role}": values for name, values in layers.items()}


def build_dinov2(tensors: dict[str, Tensor]) -> Vit:
    patches = tensors["embeddings.patch_embeddings.projection.weight"]
    hidden_width, width = tensors["encoder.layer.0.mlp.fc1.weight"].shape
    blocks = sum(name.endswith("mlp.fc1.weight") for name in tensors)
    shape = StackShape(blocks, width, width // HEAD_WIDTH, hidden_width, epsilon=1e-6)
    weights = {
        "positions": resized_positions(tensors),
        "embed.weight": patches.permute(0, 2, 3, 1).flatten(1),
        "embed.bias": tensors["embeddings.patch_embeddings.projection.bias"],
    }
    for role in ("weight", "bias"):
        weights[f"last_norm.{role}"] = tensors[f"layernorm.{role}"]
        for block in range(blocks):
            weights |= block_weights(tensors, block, role)
    vit = Vit(shape, GRID_SIDE * patches.shape[-1], patches.shape[-1], MEAN, DEVIATION)
    vit.load_state_dict(weights)
    return vit.requires_grad_(False)


@torch.no_grad()
def standardise(vit: Vit, pixels: Tensor) -> None:
    """Gives each channel of these photos' cells a mean of zero and a deviation of one."""
    grids = torch.cat([vit(batch) for batch in pixels.split(4)])
    deviation, mean = torch.std_mean(grids[..., : vit.shape.width].flatten(0, 2), 0)
    vit.last_norm.weight.div_(deviation)
    vit.last_norm.bias.sub_(mean).div_(deviation)
