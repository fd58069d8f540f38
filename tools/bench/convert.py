"""Gives the peers our model: as PyTorch modules, and as ONNX in int8."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from onnxruntime.transformers.optimizer import optimize_model
from torch import Tensor, nn

from tools.bench.modules import BeginModule, EncoderModule, StepModule
from tools.bench.peer import load_pixels
from tools.bench.vit_graph import VitGraph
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
        module,
        tuple(inputs),
        path,
        input_names=list(axes),
        dynamic_axes=axes,
        dynamo=False,
        opset_version=17,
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


def convert_vit(file: ModelFile, folder: Path) -> None:
    """The transformer optimiser fuses attention, norms and GELU; quantisation is then dynamic."""
    vit, plain, fused = VitGraph(file), folder / "encoder-float.onnx", folder / "prepared.onnx"
    torch.save(vit, folder / "vit.pt")
    write_onnx(vit, [torch.zeros(2, vit.side, vit.side, 3, dtype=torch.uint8)], plain)
    optimised = optimize_model(str(plain), "vit", vit.shape.heads, vit.shape.width, opt_level=1)
    if optimised.get_fused_operator_statistics()["Attention"] != vit.shape.blocks:
        raise RuntimeError("ONNX Runtime has not fused every attention")
    optimised.save_model_to_file(str(fused))
    quantization.quantize_dynamic(
        fused,
        folder / "encoder-int8.onnx",
        per_channel=True,
        reduce_range=True,
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )


def convert_cnn_lstm(model: Path, photos: Sequence[Path], folder: Path) -> int:
    encoder, decoder, vocabulary = restore(model)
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


def vit_multiply_adds(file: ModelFile) -> int:
    section, tensors = file.header["encoder"], file.header["tensors"]
    tokens, width = tensors["vit.positions.weight"]["shape"]
    block = 4 * width * width + 2 * width * section["hidden_width"] + 2 * tokens * width
    return int(tokens * (section["blocks"] * block + 3 * section["patch"] ** 2 * width))


@torch.no_grad()
def convert(model: Path, photos: Sequence[Path], folder: Path, effort: str = "normal") -> int:
    """Write the peers' files, and return the encoder's multiply-adds for one photo."""
    file = ModelFile.read(model)
    header = file.header
    settings = {"side": header["image"]["width"], "language": header["language"], "effort": effort}
    settings |= {"encoder": header["encoder"].get("kind", "cnn"), "model": str(model)}
    (folder / "settings.json").write_text(json.dumps(settings))
    if settings["encoder"] != "vit":
        return convert_cnn_lstm(model, photos, folder)
    convert_vit(file, folder)
    return vit_multiply_adds(file)
