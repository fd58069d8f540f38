"""Writes a model file with nothing from tools/: python exporter.py colours.cap

Its weights are set by hand. It looks for a photo's most colourful cell, and names that colour.
"""

import json
import struct
import sys
from pathlib import Path

import numpy as np
import xxhash
from numpy.typing import ArrayLike

WORDS = ["<start>", "<end>", "<unknown>", "red", "green", "blue"]
tensors: dict[str, object] = {}
data = bytearray()


def add_tensor(name: str, values: ArrayLike, kind: str = "float32") -> None:
    array = np.asarray(values, kind)
    data.extend(bytes(-len(data) % 64))
    tensors[name] = {"type": kind, "shape": array.shape, "offset": len(data)}
    data.extend(array.tobytes())


def add_layer(name: str, weight: ArrayLike, bias: float = 0) -> None:
    add_tensor(f"{name}.weight", weight)
    add_tensor(f"{name}.bias", np.full(np.shape(weight)[0], bias))


add_layer("hue", np.eye(3) - 1 / 3)  # how far each channel lies above gray
add_layer("key", np.ones((1, 3)))
add_layer("query", np.zeros((1, 1)))
add_tensor("score.weight", [40])
add_layer("gate", np.zeros((3, 1)), bias=10)  # always open
add_layer("start", np.zeros((2, 3)))
add_layer("lstm", np.zeros((4, 8)))  # it needs no memory
add_tensor("embedding.weight", np.outer([0, 0, 0, 1, 1, 1], [1, 0, 0, 0]), "float16")
add_layer("mix", np.eye(8)[[0, 4, 5, 6]] * 3)  # of [x, z, h]: whether a word was said, and z
add_layer("output", [[0] * 4, [30, 0, 0, 0], [0] * 4, *np.eye(4)[1:] * 10])

header = {
    "name": "colours",
    "tensors": tensors,
    "image": {"width": 8, "height": 8, "mean": [0, 0, 0], "deviation": [255, 255, 255]},
    "encoder": {
        "precision": "float32",
        "operations": [
            {"op": "conv", "input": 0, "layer": "hue", "size": 1, "stride": 1, "relu": True}
        ],
    },
    "decoder": {"kind": "lstm", "attention": "additive", "hidden_width": 1, "attention_width": 1},
    "language": {
        "tokens": "words",
        "vocabulary": WORDS,
        "start": 0,
        "end": 1,
        "unknown": 2,
        "min_words": 1,
        "max_words": 5,
        "length_power": 0,
    },
}
text = json.dumps(header).encode()
body = text + bytes(-(32 + len(text)) % 64) + data
preamble = struct.pack(
    "<8sIIQQ", b"CAPTION", 1, len(text), 32 + len(body), xxhash.xxh3_64_intdigest(body)
)
Path(sys.argv[1]).write_bytes(preamble + body)
