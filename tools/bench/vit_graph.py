"""A model file's towers, in the form of `transformers`, which ONNX Runtime's optimiser knows."""

from dataclasses import fields
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from tools.capfile.layers import read_tensor
from tools.capfile.model_file import ModelFile
from tools.capfile.restore import read_layer
from tools.networks.vit import StackShape


def linear_of(weight: Tensor, bias: Tensor) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], len(weight))
    layer.weight.data, layer.bias.data = weight.clone(), bias.clone()
    return layer


def norm_of(file: ModelFile, name: str, shape: StackShape) -> nn.LayerNorm:
    norm = shape.norm()
    norm.weight.data, norm.bias.data = read_layer(file, name)
    return norm


def shape_of(section: dict[str, Any]) -> StackShape:
    return StackShape(*(section[field.name] for field in fields(StackShape)))


class Block(nn.Module):
    def __init__(self, file: ModelFile, name: str, shape: StackShape) -> None:
        super().__init__()
        self.shape = shape
        self.gelu = "tanh" if file.header["encoder"].get("tanh_gelu") else "none"
        self.attention_norm = norm_of(file, f"{name}.attention_norm", shape)
        self.mlp_norm = norm_of(file, f"{name}.mlp_norm", shape)
        weight, bias = read_layer(file, f"{name}.qkv")
        for values in (weight, bias):  # the file has the scores' scale in its queries
            values[: shape.width] /= shape.score_scale
        self.query, self.key, self.value = map(linear_of, weight.chunk(3), bias.chunk(3))
        self.project, self.widen, self.narrow = (
            linear_of(*read_layer(file, f"{name}.{part}"))
            for part in ("project", "widen", "narrow")
        )

    def attend(self, tokens: Tensor) -> Tensor:
        heads, width = self.shape.heads, self.shape.width
        query, key, value = (
            layer(tokens).view(*tokens.shape[:2], heads, width // heads).permute(0, 2, 1, 3)
            for layer in (self.query, self.key, self.value)
        )
        found: Tensor
        if torch.onnx.is_in_onnx_export():
            found = (query @ key.transpose(-1, -2) / (width // heads) ** 0.5).softmax(-1) @ value
        else:
            found = functional.scaled_dot_product_attention(query, key, value)
        return found.permute(0, 2, 1, 3).reshape(*tokens.shape[:2], width)

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = self.project(self.attend(self.attention_norm(tokens))) + tokens
        wide = functional.gelu(self.widen(self.mlp_norm(tokens)), approximate=self.gelu)
        return torch.add(self.narrow(wide), tokens)


class VitGraph(nn.Module):
    """From [photos, side, side, 3] bytes to [photos, tokens, width], any class token first."""

    def __init__(self, file: ModelFile) -> None:
        super().__init__()
        section, image = file.header["encoder"], file.header["image"]
        self.shape = shape = shape_of(section)
        self.patch, self.side = section["patch"], image["width"]
        self.class_tokens = 0 if section.get("cells_only") else 1
        self.mean, self.deviation = torch.tensor(image["mean"]), torch.tensor(image["deviation"])
        weight, bias = read_layer(file, "vit.embed")
        self.embed = linear_of(weight[:, : 3 * self.patch**2], bias)
        self.positions = read_tensor(file, "vit.positions.weight")
        names = (f"vit.blocks.{index}" for index in range(shape.blocks))
        self.blocks = nn.Sequential(*(Block(file, name, shape) for name in names))
        self.last_norm = norm_of(file, "vit.last_norm", shape)
        self.requires_grad_(False).eval()

    def forward(self, pixels: Tensor) -> Tensor:
        cells, patch = self.side // self.patch, self.patch
        values = (pixels.float() - self.mean) / self.deviation
        patches = values.view(-1, cells, patch, cells, 3 * patch).transpose(2, 3)
        tokens = self.embed(patches.reshape(-1, cells * cells, 3 * patch * patch))
        tokens = functional.pad(tokens, (0, 0, self.class_tokens, 0)) + self.positions
        found: Tensor = self.last_norm(self.blocks(tokens))
        return found


class TextGraph(nn.Module):
    """From the words' vectors, [texts, positions, width], to a unit vector for each text."""

    def __init__(self, file: ModelFile) -> None:
        super().__init__()
        self.shape = shape = shape_of(file.header["text"])
        self.positions = read_tensor(file, "text.positions.weight")
        names = (f"text.blocks.{index}" for index in range(shape.blocks))
        self.blocks = nn.Sequential(*(Block(file, name, shape) for name in names))
        self.last_norm = norm_of(file, "text.last_norm", shape)
        self.head = linear_of(*read_layer(file, "text.head"))
        self.requires_grad_(False).eval()

    def forward(self, words: Tensor) -> Tensor:
        states = self.last_norm(self.blocks(words + self.positions))
        return functional.normalize(self.head(states[:, -1]), dim=1)
