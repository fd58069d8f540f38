"""Files to decode, and the pixels to expect of them."""

import io
import struct
import zlib
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from tests.helpers import CAT, run

SIDE = 56


def saved(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def resized(image):
    """Across first, as we do; left to itself, Pillow may take a tall image down first."""
    return np.array(image.resize((SIDE, image.height)).resize((SIDE, SIDE)), np.float32)


def by_pillow(source):
    image = Image.open(io.BytesIO(source) if isinstance(source, bytes) else source)
    image = ImageOps.exif_transpose(image).convert("RGBA")
    white = Image.new("RGBA", image.size, "white")
    return resized(Image.alpha_composite(white, image).convert("RGB"))


def photo():
    return Image.open(CAT).resize((150, 100))


def as_heic(image, *flags):
    image.save("source.png")
    run("heif-enc", *flags, "source.png", "-o", "made.heic")
    content = Path("made.heic").read_bytes()
    Path("source.png").unlink()
    Path("made.heic").unlink()
    return content


def png_chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def raw_png(width, height, data):
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
    return (
        b"\x89PNG\r\n\x1a\n"
        + header
        + png_chunk(b"IDAT", zlib.compress(data))
        + png_chunk(b"IEND", b"")
    )
