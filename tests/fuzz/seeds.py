"""Small valid inputs for each fuzz target: python -m tests.fuzz.seeds FOLDER."""

import io
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from safetensors.torch import save

from tests.tiny import (
    VOCABULARY,
    pixels,
    random_decoder,
    random_transformer,
    random_translator,
    random_vit,
)
from tests.tiny_siglip import TinySiglip
from tools.capfile.cnn import float_encoder_file, int8_encoder_file
from tools.capfile.decoders import add_decoder
from tools.capfile.translator import translator_file
from tools.capfile.vit import vit_file
from tools.networks.cnn import Cnn, Conv, Join, MaxPool
from tools.networks.decoders import RECURRENT_KINDS


def models():
    torch.manual_seed(0)

    def conv(name, source, inputs, size, **options):
        return Conv(
            name, source, torch.randn(16, inputs, size, size) / 4, torch.zeros(16), **options
        )

    operations = [conv("a", 0, 3, 3, stride=2), MaxPool(1, 3, 1), conv("b", 2, 16, 1, residual=1)]
    operations += [conv("c", 3, 16, 1, relu=False), conv("d", 3, 16, 1, relu=False, stride=2)]
    encoder = Cnn([*operations, Join(4, 5)], side=6)
    for file in (float_encoder_file(encoder), int8_encoder_file(encoder, pixels(range(9), 6))):
        yield add_decoder(file, random_decoder(32), VOCABULARY).to_bytes()
    for kind in ("hard", "general"):
        decoder = random_decoder(32, RECURRENT_KINDS[kind])
        yield add_decoder(float_encoder_file(encoder), decoder, VOCABULARY).to_bytes()
    file = add_decoder(
        vit_file(random_vit(8, 4), pixels(range(9), 8)), random_transformer(64), VOCABULARY
    )
    file.header["language"]["tokens"] = "word_pieces"
    yield file.to_bytes()
    yield translator_file(random_translator(), "translator").to_bytes()
    with tempfile.TemporaryDirectory() as folder:
        yield TinySiglip(Path(folder)).model.read_bytes()


def grids():
    for shape, dtype in (((2, 3, 4), "<f4"), ((1, 4, 2, 3), "<f2"), ((6, 4), ">f8")):
        buffer = io.BytesIO()
        np.save(buffer, np.ones(shape, dtype))
        yield buffer.getvalue()
    yield buffer.getvalue().replace(b"}" + b" " * 28, b"} # blank 0123456789abcdef ab")


def checkpoints():
    yield save({"bias": torch.ones(2).half(), "weight": torch.ones(2, 3)}, {"format": "pt"})


def exif_blocks():
    for endian in "<>":
        exif = Image.Exif()
        exif.endian = endian
        exif.update({0x010F: "Maker", 0x0112: 6})
        yield exif.tobytes()


def journals():
    words = [{"word": "a", "probability": 0.5}]
    good = {"file": "a/1.jpg", "caption": "A.", "model": "m", "confidence": 0.5, "words": words}
    lines = [
        {"resume_format": 1, "settings": {"--beam": 3}},
        {**good, "candidates": [{"caption": "B."}], "notes": {"keywords": ["a"], "stamp": "1 2"}},
        {**good, "doubt": "blank", "notes": {"tags": [{"tag": "dog", "probability": 0.5}]}},
        {"file": "b", "file_hex": "62ff", "error": "broken"},
        {"output": "3 4"},
    ]
    yield "".join(json.dumps(line) + "\n" for line in lines).encode()


def scored_lists():
    words = [{"word": "dogs", "focus": [0.5, 0.25]}]
    boxed = {"file": "a/0012.jpg", "caption": "2 dogs don't run.", "words": words}
    coco = {
        "images": [{"id": 7, "file_name": "COCO_val2014_007.jpg"}],
        "annotations": [{"image_id": 7, "caption": "Mr. Lee's (3.5) t-shirts, at 10:30 a.m."}],
    }
    karpathy = {"images": [{"filename": "8.jpg", "cocoid": 8, "sentences": [{"raw": "A café."}]}]}
    for documents in (
        [{**boxed, "boxes": [["dog", 0, 0, 1, 0.5]]}, {**boxed, "file": "b/0012.jpg.npy"}],
        [coco, karpathy, [{"image_id": number, "caption": "A café at 10."} for number in (7, 8)]],
    ):
        yield "\n".join(json.dumps(value, ensure_ascii=False) for value in documents).encode()


SEEDS = {
    "model": models,
    "grid": grids,
    "exif": exif_blocks,
    "resume": journals,
    "score": scored_lists,
    "safetensors": checkpoints,
}

if __name__ == "__main__":
    for reader, make in SEEDS.items():
        Path(sys.argv[1], reader).mkdir(parents=True, exist_ok=True)
        for index, content in enumerate(make()):
            Path(sys.argv[1], reader, f"seed-{index}").write_bytes(content)
