"""The PyTorch network that an int8 model file stands for, with its rounded weights as floats."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from tools.capfile.cnn import SIGNED_ZERO, Coding, photo_coding
from tools.capfile.layers import read_tensor
from tools.capfile.model_file import ModelFile
from tools.data.vocabulary import FIRST_START, Vocabulary
from tools.networks.cnn import Cnn, Conv, Join, MaxPool
from tools.networks.lstm import EMBEDDING_GAIN, LstmDecoder, Widths
from tools.networks.transformer import Transformer, Wiring
from tools.networks.vit import StackShape


def read_layer(file: ModelFile, name: str) -> tuple[Tensor, Tensor]:
    weight = read_tensor(file, f"{name}.weight")
    if f"{name}.scale" not in file.header["tensors"]:
        return weight, read_tensor(file, f"{name}.bias")
    scale, bias = (read_tensor(file, f"{name}.{role}")[: len(weight)] for role in ("scale", "bias"))
    return weight * scale[:, None], bias


def restore_conv(
    file: ModelFile, entry: dict[str, Any], codings: list[Coding]
) -> tuple[Conv, Coding]:
    """Undoes the folding in cnn.add_int8_conv."""
    name, size, source = entry["layer"], entry["size"], codings[entry["input"]]
    weight, bias = read_layer(file, name)
    weight = weight.view(len(weight), size, -1)[:, :, : size * len(source.step)]
    weight = weight.reshape(len(weight), size, size, -1)
    step = read_tensor(file, f"{name}.output_step").expand(len(weight))
    zero = torch.full_like(step, 0 if entry["relu"] or "float_output" in entry else SIGNED_ZERO)
    bias = (bias - zero + (weight * source.zero).sum((1, 2, 3))) * step
    if "residual" in entry:
        bias += codings[entry["residual"]].zero * codings[entry["residual"]].step
    weight = (weight / source.step * step[:, None, None, None]).permute(0, 3, 1, 2)
    conv = Conv(name, entry["input"], weight, bias, entry["stride"], entry["relu"])
    conv.residual = entry.get("residual")
    return conv, Coding(step, zero)


def restore_encoder(file: ModelFile) -> Cnn:
    encoder = Cnn([], side=file.header["image"]["width"])
    codings = [photo_coding(encoder)]
    for entry in file.header["encoder"]["operations"]:
        if entry["op"] == "conv":
            conv, coding = restore_conv(file, entry, codings)
            encoder.add(conv)
            codings.append(coding)
        elif entry["op"] == "max_pool":
            encoder.add(MaxPool(entry["input"], entry["size"], entry["stride"]))
            codings.append(codings[entry["input"]])
        else:
            encoder.add(Join(entry["fine"], entry["coarse"]))
    return encoder


def restore_decoder(file: ModelFile) -> LstmDecoder:
    embedding, options = (
        read_tensor(file, "embedding.weight") / EMBEDDING_GAIN,
        file.header["decoder"],
    )
    widths = Widths(embedding.shape[1], options["hidden_width"], options["attention_width"])
    decoder = LstmDecoder(len(embedding), file.header["tensors"]["gate.weight"]["shape"][0], widths)
    decoder.requires_grad_(False)
    decoder.embedding.copy_(embedding)
    decoder.score.copy_(read_tensor(file, "score.weight"))
    decoder.output_bias.copy_(read_layer(file, "output")[1])
    weights = decoder.state_dict()
    for name, _ in decoder.named_children():
        weight, bias = read_layer(file, name)
        weights[f"{name}.weight"].copy_(weight[:, : weights[f"{name}.weight"].shape[1]])
        weights[f"{name}.bias"].copy_(bias)
    return decoder


def restore_transformer(file: ModelFile) -> Transformer:
    section = file.header["decoder"]
    shape = StackShape(*(section[field.name] for field in fields(StackShape)))
    wiring = Wiring(*(section[field.name] for field in fields(Wiring)))
    embedding, grid_width = (
        read_tensor(file, "embedding.weight"),
        file.header["encoder"].get("width"),
    )
    grid_width = grid_width or file.header["tensors"]["blocks.0.memory.weight"]["shape"][1]
    decoder = Transformer(len(embedding), grid_width, shape, wiring).requires_grad_(False)
    decoder.embedding.copy_(embedding / decoder.embedding_gain)
    decoder.positions.copy_(read_tensor(file, "positions.weight") / decoder.embedding_gain)
    decoder.untied_output, decoder.output_bias.data = read_layer(file, "output")
    for name, layer in decoder.named_modules():
        if isinstance(layer, nn.Linear | nn.LayerNorm):
            weight, layer.bias.data = read_layer(file, name)
            layer.weight.copy_(weight[..., : layer.weight.shape[-1]])
    for block in decoder.stack:
        for values in (*block.qkv.parameters(), *block.query.parameters()):
            values[: shape.width] /= shape.score_scale
    decoder.heatmap = [(entry["block"], entry["head"]) for entry in section["heatmap"]]
    return decoder


def restore(path: Path) -> tuple[Cnn, LstmDecoder, Vocabulary]:
    file = ModelFile.read(path)
    language = file.header["language"]
    words, styles = language["vocabulary"], len(language["not_words"]) - FIRST_START
    vocabulary = Vocabulary(words, styles, [words[token] for token in language["dangling"]])
    return restore_encoder(file), restore_decoder(file), vocabulary
