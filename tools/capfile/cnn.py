"""Puts an encoder into a model file, in float or calibrated to int8."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from tools.capfile.model_file import ModelFile
from tools.capfile.quantise import pad_columns, round_weights
from tools.networks.cnn import Cnn, Conv, MaxPool, Operation

MOST_PATCHES = 16384
SIGNED_ZERO = 128


@dataclass
class Coding:
    """How a tensor's bytes stand for values: (byte - zero) * step, channel by channel."""

    step: Tensor
    zero: Tensor


def describe(operation: Operation) -> dict[str, Any]:
    if isinstance(operation, Conv):
        residual = {} if operation.residual is None else {"residual": operation.residual}
        fields = {key: getattr(operation, key) for key in ("input", "size", "stride", "relu")}
        return {"op": "conv", "layer": operation.name, **fields, **residual}
    return {"op": "max_pool" if isinstance(operation, MaxPool) else "join", **vars(operation)}


def new_file(encoder: Cnn, precision: str) -> ModelFile:
    file = ModelFile()
    file.header["name"] = "encoder"
    file.header["image"] = {
        "width": encoder.side,
        "height": encoder.side,
        "mean": encoder.mean,
        "deviation": encoder.deviation,
    }
    operations = [describe(operation) for operation in encoder.operations]
    file.header["encoder"] = {"precision": precision, "operations": operations}
    return file


def float_encoder_file(encoder: Cnn) -> ModelFile:
    file = new_file(encoder, "float32")
    for conv in encoder.operations:
        if isinstance(conv, Conv):
            file.add_float_layer(conv.name, conv.weight.permute(0, 2, 3, 1).flatten(1), conv.bias)
    return file


def photo_coding(encoder: Cnn) -> Coding:
    return Coding(1 / torch.tensor(encoder.deviation), torch.tensor(encoder.mean).float())


def choose_coding(values: Tensor, signed: bool) -> Coding:
    peaks = values.abs().amax((0, 2, 3))
    top = peaks.max().clamp_min(1e-6)
    peaks = peaks.clamp_min(peaks.median() / 2).clamp_min(top / 256)
    # Quiet channels get finer steps, and headroom for photos that calibration never saw.
    reach = peaks**0.75 * top**0.25
    return Coding(reach / (127 if signed else 255), torch.full_like(reach, signed * SIGNED_ZERO))


def as_rows(windows: Tensor, span: int) -> Tensor:
    """[n, channels, size, size] in the order that the kernel reads: padded rows of pixels."""
    return pad_columns(windows.permute(0, 2, 3, 1).flatten(2), 4 * span).flatten(1)


def sample_patches(conv: Conv, source: Tensor) -> Tensor:
    """[patches, channels, size, size]: some of what the convolution sees."""
    padded = functional.pad(source, [conv.size // 2] * 4)
    windows = padded.unfold(2, conv.size, conv.stride).unfold(3, conv.size, conv.stride)
    photos, _, rows, columns = windows.shape[:4]
    order = torch.randperm(photos * rows * columns, generator=torch.Generator().manual_seed(0))
    photo, row, column = torch.unravel_index(order[:MOST_PATCHES], (photos, rows, columns))
    return windows[photo, :, row, column]


def add_int8_conv(
    file: ModelFile, conv: Conv, source: Tensor, codings: dict[int, Coding], output: Coding
) -> None:
    """Fold every step and zero into the layer: the engine only scales, adds and rounds."""
    # The first layer's weights are smooth, so long lanes would leave them too few levels.
    span = 1 if conv.input == 0 else 4
    coding = codings[conv.input]
    step = coding.step[:, None, None]
    weight = as_rows(conv.weight * step, span)
    patches = as_rows(sample_patches(conv, source) / step, span)
    rounded, scale = round_weights(weight, span, torch.cov(patches.T))

    actual = rounded * scale[:, None]
    zeros = as_rows(coding.zero[None, :, None, None].expand_as(conv.weight[:1]), span)[0]
    bias = conv.bias + (weight - actual) @ patches.mean(0) - actual @ zeros
    vectors = {"scale": scale / output.step}
    if conv.residual is not None:
        residual = codings[conv.residual]
        bias -= residual.zero * residual.step
        vectors["residual_scale"] = residual.step / output.step
    file.add_int8_layer(conv.name, rounded, span, bias=bias / output.step + output.zero, **vectors)
    file.add_tensor(f"{conv.name}.output_step", output.step)  # only for restore.py


@torch.no_grad()
def int8_encoder_file(encoder: Cnn, pixels: Tensor) -> ModelFile:
    """Calibrate on [photos, side, side, 3] bytes."""
    file = new_file(encoder, "int8")
    codings = {0: photo_coding(encoder)}
    joined = encoder.operations[-1].inputs
    for number, (operation, inputs, output) in enumerate(encoder.trace(pixels), start=1):
        if isinstance(operation, MaxPool):
            codings[number] = codings[operation.input]
        elif isinstance(operation, Conv):
            if number in joined:
                file.header["encoder"]["operations"][number - 1]["float_output"] = True
                codings[number] = Coding(torch.ones(1), torch.zeros(1))
            else:
                codings[number] = choose_coding(output, signed=not operation.relu)
            add_int8_conv(file, operation, inputs[0], codings, codings[number])
    return file
