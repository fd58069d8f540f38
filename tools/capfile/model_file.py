"""Writes the flat model file that docs/model-format.md describes. It needs no PyTorch."""

import json
import math
import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from tools.data.files import replacing

MAGIC = b"CAPTION\0"
PLAIN_VERSION, APPENDIX_VERSION = 1, 2
PREAMBLE = struct.Struct("<8sIIQQ")
ALIGNMENT = 64
PAGE = 4096
PAGE_CHECKSUM = struct.Struct("<Q")
PANEL = 16

Values = Any  # a NumPy array or a PyTorch tensor


def as_array(values: Values) -> NDArray[Any]:
    return np.asarray(values.detach().numpy() if hasattr(values, "detach") else values)


def pack(rounded: NDArray[Any]) -> NDArray[np.int8]:
    """[N, K] to the file's [N/16][K/4][16][4], with zero rows up to a whole panel."""
    padded = np.pad(rounded, ((0, -len(rounded) % PANEL), (0, 0)))
    panels = padded.reshape(len(padded) // PANEL, PANEL, -1, 4)
    return panels.transpose(0, 2, 1, 3).astype(np.int8)


@dataclass
class ModelFile:
    header: dict[str, Any] = field(default_factory=lambda: {"tensors": {}})
    data: bytearray = field(default_factory=bytearray)
    appendix: bytearray = field(default_factory=bytearray)  # in whole pages

    def add_tensor(self, name: str, values: Values, **overrides: Any) -> None:
        array = as_array(values)
        self.data += bytes(-len(self.data) % ALIGNMENT)
        self.header["tensors"][name] = {
            "type": array.dtype.name,
            "shape": list(array.shape),
            "offset": len(self.data),
            **overrides,
        }
        self.data += array.tobytes()

    def add_float_layer(self, name: str, weight: Values, bias: Values) -> None:
        self.add_tensor(f"{name}.weight", weight)
        self.add_tensor(f"{name}.bias", bias)

    def add_int8_layer(self, name: str, rounded: Values, span: int, **vectors: Values) -> None:
        """`vectors` are the scale, the bias and perhaps the residual's scale: a value an output."""
        packed = pack(as_array(rounded))
        self.add_tensor(f"{name}.weight", packed, shape=list(rounded.shape), span=span)
        for role, vector in vectors.items():
            floats = as_array(vector).astype(np.float32)
            self.add_tensor(f"{name}.{role}", np.pad(floats, (0, -len(floats) % PANEL)))

    def array(self, name: str) -> NDArray[np.float32]:
        """As plain floats, unpacked if it is int8."""
        entry = self.header["tensors"][name]
        rows, *rest = entry["shape"]
        stored = [rows + -rows % PANEL, *rest] if entry["type"] == "int8" else entry["shape"]
        part = self.appendix if entry.get("appendix") else self.data
        values = np.frombuffer(part, entry["type"], math.prod(stored), entry["offset"])
        if entry["type"] == "int8":
            values = values.reshape(stored[0] // PANEL, -1, PANEL, 4).transpose(0, 2, 1, 3)
        return values.reshape(stored)[:rows].astype(np.float32)

    def to_bytes(self) -> bytes:
        starts = range(0, len(self.appendix), PAGE)
        header = self.header | ({"appendix_pages": len(starts)} if starts else {})
        text = json.dumps(header, separators=(",", ":"), ensure_ascii=False).encode()
        body = text + bytes(-(PREAMBLE.size + len(text)) % ALIGNMENT) + self.data
        if starts:
            sums = (xxhash.xxh3_64_intdigest(self.appendix[at : at + PAGE]) for at in starts)
            table = b"".join(map(PAGE_CHECKSUM.pack, sums))
            body += bytes(-(PREAMBLE.size + len(body) + len(table)) % PAGE) + table
        version = APPENDIX_VERSION if starts else PLAIN_VERSION
        size, checksum = PREAMBLE.size + len(body), xxhash.xxh3_64_intdigest(body)
        return PREAMBLE.pack(MAGIC, version, len(text), size, checksum) + body + self.appendix

    def write(self, path: Path) -> None:
        with replacing(path) as file:
            file.write(self.to_bytes())

    @classmethod
    def read(cls, path: Path) -> "ModelFile":
        content = path.read_bytes()
        _, _, header_size, size, _ = PREAMBLE.unpack_from(content)
        header_end = PREAMBLE.size + header_size
        header = json.loads(content[PREAMBLE.size : header_end])
        data_start = header_end + -header_end % ALIGNMENT
        data_end = size - header.pop("appendix_pages", 0) * PAGE_CHECKSUM.size
        return cls(header, bytearray(content[data_start:data_end]), bytearray(content[size:]))
