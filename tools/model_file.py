"""Writes the flat model file that docs/model-format.md describes."""

import json
import math
import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
import xxhash
from torch import Tensor

from tools.files import replacing
from tools.quantise import PANEL, pack, pad_columns

MAGIC = b"CAPTION\0"
VERSION = 1
PREAMBLE = struct.Struct("<8sIIQQ")
ALIGNMENT = 64


@dataclass
class ModelFile:
    header: dict[str, Any] = field(default_factory=lambda: {"tensors": {}})
    data: bytearray = field(default_factory=bytearray)

    def add_tensor(self, name: str, values: Tensor, **overrides: Any) -> None:
        self.data += bytes(-len(self.data) % ALIGNMENT)
        self.header["tensors"][name] = {
            "type": str(values.dtype).removeprefix("torch."),
            "shape": list(values.shape),
            "offset": len(self.data),
            **overrides,
        }
        self.data += values.detach().contiguous().numpy().tobytes()

    def add_float_layer(self, name: str, weight: Tensor, bias: Tensor) -> None:
        self.add_tensor(f"{name}.weight", weight)
        self.add_tensor(f"{name}.bias", bias)

    def add_int8_layer(self, name: str, rounded: Tensor, span: int, **vectors: Tensor) -> None:
        """`vectors` are the scale, the bias and perhaps the residual's scale: a value an output."""
        self.add_tensor(f"{name}.weight", pack(rounded), shape=list(rounded.shape), span=span)
        for role, vector in vectors.items():
            self.add_tensor(f"{name}.{role}", pad_columns(vector.float(), PANEL))

    def tensor(self, name: str) -> Tensor:
        """As plain floats, unpacked if it is int8."""
        entry = self.header["tensors"][name]
        rows, *rest = entry["shape"]
        stored = [rows + -rows % PANEL, *rest] if entry["type"] == "int8" else entry["shape"]
        dtype, count = getattr(torch, entry["type"]), math.prod(stored)
        values = torch.frombuffer(self.data, dtype=dtype, count=count, offset=entry["offset"])
        if entry["type"] == "int8":
            values = values.view(stored[0] // PANEL, -1, PANEL, 4).permute(0, 2, 1, 3)
        return values.reshape(stored)[:rows].to(torch.float32, copy=True)

    def to_bytes(self) -> bytes:
        text = json.dumps(self.header, separators=(",", ":"), ensure_ascii=False).encode()
        body = text + bytes(-(PREAMBLE.size + len(text)) % ALIGNMENT) + self.data
        size = PREAMBLE.size + len(body)
        return PREAMBLE.pack(MAGIC, VERSION, len(text), size, xxhash.xxh3_64_intdigest(body)) + body

    def write(self, path: Path) -> None:
        with replacing(path) as file:
            file.write(self.to_bytes())

    @classmethod
    def read(cls, path: Path) -> "ModelFile":
        content = path.read_bytes()
        header_end = PREAMBLE.size + PREAMBLE.unpack_from(content)[2]
        data_start = header_end + -header_end % ALIGNMENT
        return cls(json.loads(content[PREAMBLE.size : header_end]), bytearray(content[data_start:]))
