"""Small valid inputs for each fuzz target: python -m tests.fuzz.seeds FOLDER."""

import io
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from safetensors.numpy import save

from tests.fuzz.picture_seeds import packets, pictures
from tests.tiny import siglip2
from tests.tiny.decoders import add_lstm, add_transformer
from tests.tiny.encoders import add_cnn, add_vit
from tests.tiny.layers import RandomFile
from tests.tiny.models import translator
from tests.tiny.siglip import TinySiglip
from tests.tiny.smolvlm import TOKENIZER, TinySmolvlm


def models():
    for precision in ("float32", "int8"):
        yield add_lstm(add_cnn(RandomFile(precision), side=20)).to_bytes()
    for rule in ("hard", "general"):
        yield add_lstm(add_cnn(RandomFile("float32"), side=20), rule=rule).to_bytes()
    file = add_transformer(add_vit(RandomFile("int8"), side=8, patch=4))
    file.header["language"]["tokens"] = "word_pieces"
    yield file.to_bytes()
    yield translator().to_bytes()
    with tempfile.TemporaryDirectory() as folder:
        yield TinySiglip(Path(folder)).model.read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        yield TinySmolvlm(Path(folder)).model.read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        yield siglip2.TinySiglip2(Path(folder)).model.read_bytes()


def grids():
    for shape, dtype in (((2, 3, 4), "<f4"), ((1, 4, 2, 3), "<f2"), ((6, 4), ">f8")):
        buffer = io.BytesIO()
        np.save(buffer, np.ones(shape, dtype))
        yield buffer.getvalue()
    yield buffer.getvalue().replace(b"}" + b" " * 28, b"} # blank 0123456789abcdef ab")


def checkpoints():
    yield save({"bias": np.ones(2, "f2"), "weight": np.ones((2, 3), "f4")}, {"format": "pt"})


def tokenizers():
    for tokenizer in (TOKENIZER, siglip2.TOKENIZER):
        yield json.dumps(tokenizer, ensure_ascii=False).encode() + " A café's  42 dogs\n".encode()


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


def requests():
    url = "data:image/png;base64,AAAA"
    label = {"properties": {"name": {"type": "string"}, "score": {"type": ["number", "null"]}}}
    tags = {"anyOf": [{"type": "array", "maxItems": 3, "items": {"$ref": "#/$defs/Label"}}]}
    schema = {
        "properties": {"caption": {"type": "string"}, "tags": tags},
        "$defs": {"Label": label},
    }
    tools = [{"type": "function", "function": {"name": "save", "parameters": schema}}]
    form = {"type": "json_schema", "schema": schema}
    parts = [{"text": 'JSON with "Keywords" and confidence'}, {"image_url": {"url": url}}]
    turns = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": parts}]
    for body in (
        {"model": "m", "messages": turns, "max_tokens": 9, "n": 1, "stream": True},
        {"messages": turns, "response_format": form},
        {"messages": turns, "stop": ["."], "tools": tools, "tool_choice": "required"},
        {"input": turns, "instructions": "Look.", "text": {"format": form}},
        {"prompt": "label objects", "images": ["AAAA"], "format": "json"},
    ):
        yield json.dumps(body).encode()


SEEDS = {
    "model": models,
    "grid": grids,
    "exif": exif_blocks,
    "resume": journals,
    "score": scored_lists,
    "safetensors": checkpoints,
    "image": pictures,
    "xmp": packets,
    "tokenizer": tokenizers,
    "request": requests,
}

if __name__ == "__main__":
    for reader, make in SEEDS.items():
        Path(sys.argv[1], reader).mkdir(parents=True, exist_ok=True)
        for index, content in enumerate(make()):
            Path(sys.argv[1], reader, f"seed-{index}").write_bytes(content)
