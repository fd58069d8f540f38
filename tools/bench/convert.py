"""Gives the peers our model: as PyTorch modules, and as ONNX in int8."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
import xxhash
from huggingface_hub import hf_hub_download
from onnxruntime import quantization
from onnxruntime.transformers.optimizer import optimize_model
from tokenizers import Tokenizer
from torch import Tensor, nn

from tools.bench.modules import BeginModule, EncoderModule, StepModule
from tools.bench.peer import load_pixels
from tools.bench.vit_graph import TextGraph, VitGraph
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


def convert_tower(tower: VitGraph | TextGraph, example: Tensor, folder: Path, part: str) -> None:
    """The transformer optimiser fuses attention, norms and GELU; quantisation is then dynamic."""
    plain, fused, shape = folder / f"{part}-float.onnx", folder / "prepared.onnx", tower.shape
    torch.save(tower, folder / f"{part}.pt")
    write_onnx(tower, [example], plain)
    optimised = optimize_model(str(plain), "vit", shape.heads, shape.width, opt_level=1)
    if optimised.get_fused_operator_statistics()["Attention"] != shape.blocks:
        raise RuntimeError("ONNX Runtime has not fused every attention")
    optimised.save_model_to_file(str(fused))
    quantization.quantize_dynamic(
        fused,
        folder / f"{part}-int8.onnx",
        per_channel=True,
        reduce_range=True,
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )
    plain.unlink()
    fused.unlink()


def convert_vit(file: ModelFile, folder: Path) -> None:
    vit = VitGraph(file)
    convert_tower(vit, torch.zeros(2, vit.side, vit.side, 3, dtype=torch.uint8), folder, "encoder")


def convert_text_tower(file: ModelFile, folder: Path) -> None:
    source, section, tower = file.header["source"], file.header["text"], TextGraph(file)
    convert_tower(tower, torch.zeros(2, *tower.positions.shape), folder, "text")
    np.save(folder / "words.npy", file.array("text.words.weight").astype(np.uint8))
    np.save(folder / "word-scales.npy", file.array("text.words.scale"))
    name, revision = source["tokenizer"]["file"], source["revision"]
    tokenizer = Tokenizer.from_file(hf_hub_download(source["repository"], name, revision=revision))
    tokenizer.enable_truncation(section["positions"])
    tokenizer.enable_padding(pad_id=section["pad"], length=section["positions"])
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)


def convert_cnn_lstm(model: Path, photos: Sequence[Path], folder: Path) -> None:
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


def is_vit(file: ModelFile) -> bool:
    return bool(file.header["encoder"].get("kind") == "vit")


def digest_of(file: ModelFile) -> str:
    """Of the weights that the peers get. A ViT's decoder is only lent to them."""
    digest = xxhash.xxh3_64()
    for name in sorted(file.header["tensors"]):
        if name.startswith(("vit.", "text.blocks.")) or not is_vit(file):
            digest.update(file.array(name).tobytes())
    return digest.hexdigest()


@torch.no_grad()
def convert(model: Path, photos: Sequence[Path], folder: Path) -> None:
    """Writes the peers' files, unless the folder has those of the same weights."""
    file, stamp = ModelFile.read(model), folder / "digest"
    header, digest = file.header, digest_of(file)
    folder.mkdir(parents=True, exist_ok=True)
    if not stamp.exists() or stamp.read_text() != digest:
        stamp.unlink(missing_ok=True)
        if is_vit(file):
            convert_vit(file, folder)
        else:
            convert_cnn_lstm(model, photos, folder)
        if "text" in header:
            convert_text_tower(file, folder)
        stamp.write_text(digest)
    settings = {"side": header["image"]["width"], "language": header["language"]}
    settings |= {"is_vit": is_vit(file), "checks": "text" in header, "model": str(model.resolve())}
    (folder / "settings.json").write_text(json.dumps(settings))
