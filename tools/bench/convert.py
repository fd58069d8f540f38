"""Gives the peers our model: as PyTorch modules, and as ONNX in float and in int8."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from onnxruntime import quantization
from torch import Tensor, nn

from tools.bench.modules import BeginModule, EncoderModule, StepModule
from tools.bench.peer import load_pixels
from tools.capfile.model_file import ModelFile
from tools.capfile.restore import restore
from tools.networks.cnn import Conv
from tools.training.workspace import Workspace

CALIBRATION_PHOTOS = 32


class Calibration:
    def __init__(self, photos: Sequence[Path], side: int) -> None:
        self.batches = ({"input0": load_pixels(str(photo), side)[None]} for photo in photos)

    def get_next(self) -> Any:
        return next(self.batches, None)


def write_onnx(module: nn.Module, inputs: Sequence[Tensor], path: Path) -> None:
    axes = {f"input{index}": {0: f"rows{index}"} for index in range(len(inputs))}
    torch.onnx.export(
        module, tuple(inputs), path, input_names=list(axes), dynamic_axes=axes, dynamo=False
    )


def quantise(folder: Path, calibration: Calibration) -> None:
    """As ONNX Runtime's guide advises: static for the CNN, dynamic for the recurrent part, and
    seven-bit weights, which AVX2 needs."""
    prepared = folder / "prepared.onnx"
    quantization.quant_pre_process(
        folder / "encoder-float.onnx", prepared, skip_symbolic_shape=True
    )
    quantization.quantize_static(
        prepared,
        folder / "encoder-int8.onnx",
        calibration,
        per_channel=True,
        reduce_range=True,
        activation_type=quantization.QuantType.QUInt8,
        op_types_to_quantize=["Conv", "Relu", "Add", "MaxPool"],
        calibrate_method=quantization.CalibrationMethod.Percentile,
    )
    for part in ("begin", "step"):
        quantization.quantize_dynamic(
            folder / f"{part}-float.onnx",
            folder / f"{part}-int8.onnx",
            op_types_to_quantize=["MatMul"],
            nodes_to_exclude=["/MatMul"],  # the scores, whose weight is a vector
            per_channel=True,
            reduce_range=True,
        )


@torch.no_grad()
def convert(model: Path, photos: Sequence[Path], folder: Path) -> int:
    """Write the peers' files, and return the encoder's multiply-adds for one photo."""
    encoder, decoder, vocabulary = restore(model)
    header = ModelFile.read(model).header
    settings = {"side": encoder.side, "language": header["language"]}
    (folder / "settings.json").write_text(json.dumps(settings))
    for conv in (op for op in encoder.operations if isinstance(op, Conv)):
        conv.weight = conv.weight.contiguous(memory_format=torch.channels_last)
    Workspace(folder).save_encoder(encoder)
    Workspace(folder).save_best(decoder, vocabulary, None)

    pixels = torch.from_numpy(np.stack([load_pixels(str(photos[0]), encoder.side)] * 2))
    cells = encoder(pixels).flatten(1, 2)
    rows = torch.tensor([0, 0, 0, 1, 1, 1])
    write_onnx(EncoderModule(encoder), [pixels], folder / "encoder-float.onnx")
    write_onnx(BeginModule(decoder), [cells], folder / "begin-float.onnx")
    step_inputs = [rows, rows.clone(), cells, *BeginModule(decoder)(cells)]
    write_onnx(StepModule(decoder), step_inputs, folder / "step-float.onnx")
    quantise(folder, Calibration(photos[-CALIBRATION_PHOTOS:], encoder.side))
    return sum(
        operation.weight.numel() * output[0, 0].numel()
        for operation, _, output in encoder.trace(pixels[:1])
        if isinstance(operation, Conv)
    )
