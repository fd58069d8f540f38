"""Turns the ways in which Python holds a picture into the bytes of a file.

Pillow and NumPy are never imported: whoever has one of their objects has done that already.
"""

import io
import os
import struct
import sys
import zlib
from collections.abc import Iterator
from typing import Any, Protocol

from . import _png
from ._native import FilePath

ORIENTATION = 0x0112
MOST_CHANNELS = 4


class BinaryFile(Protocol):
    def read(self) -> bytes: ...


class Pixels(Protocol):
    """A PIL image or a NumPy array."""

    @property
    def __array_interface__(self) -> Any: ...


Source = FilePath | bytes | bytearray | memoryview | BinaryFile | Pixels


def is_instance(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def as_file(source: Any) -> FilePath | bytes:
    """A path, or bytes that stay as they are whatever later becomes of the source."""
    if isinstance(source, str | os.PathLike | bytes):
        return source
    if isinstance(source, bytearray | memoryview):
        return bytes(source)
    if is_instance(source, "PIL.Image", "Image"):
        return from_pillow(source)
    if is_instance(source, "numpy", "ndarray"):
        return from_array(source)
    if isinstance(source, io.TextIOBase):
        raise TypeError('the file is open as text; open it with "rb"')
    if hasattr(source, "read"):
        return bytes(source.read())
    raise TypeError(
        "a photo is a path, a file's bytes, an open file, a PIL image or a NumPy array, "
        f"not {type(source).__name__}"
    )


def from_array(array: Any) -> bytes:
    shape = array.shape
    if array.ndim == 4:
        raise ValueError(f"an array of shape {shape} is a batch; give it to caption_many")
    if array.ndim == 3 and shape[0] <= MOST_CHANNELS < shape[2]:
        raise ValueError(
            f"an array of shape {shape} has its channels first; give array.transpose(1, 2, 0)"
        )
    channels = shape[2] if array.ndim == 3 else 1
    if array.ndim not in (2, 3) or channels > MOST_CHANNELS or array.size == 0:
        raise ValueError(
            f"an array of shape {shape} is no picture, which is (height, width) or "
            "(height, width, channels) with 1 to 4 channels"
        )
    samples = whole_samples(array)
    return _png.encode(samples.tobytes(), (shape[1], shape[0]), channels, 8 * samples.itemsize)


def whole_samples(array: Any) -> Any:
    kind = array.dtype.kind
    if kind == "u" and array.itemsize <= 2:
        return array.astype(f">u{array.itemsize}", copy=False)
    if kind not in "bf":
        raise ValueError(
            f"an array of {array.dtype} does not say which value is white; "
            "give uint8, uint16, or floats from 0 to 1"
        )
    least, most = float(array.min()), float(array.max())
    if not (least >= -0.01 and most <= 1.01):  # resampling overshoots a little
        raise ValueError(
            f"an array of floats must run from 0 to 1, and this one runs from {least:g} to "
            f"{most:g}; scale it, or give uint8"
        )
    return (array.astype("f4").clip(0, 1) * 255).round().astype("u1")


def from_pillow(image: Any) -> bytes:
    # Pillow reads pixels on first need, so until then nothing can have changed them.
    is_unread = image.format in ("JPEG", "MPO", "PNG") and image.tile and image.fp
    if is_unread and image.tell() == 0:
        image.fp.seek(0)
        return bytes(image.fp.read())

    image.load()
    orientation = image.getexif().get(ORIENTATION)
    if orientation not in range(1, 9):
        orientation = 1
    if image.mode in ("CMYK", "F", "I"):
        return as_tiff(image, int(orientation))
    chunks = [orientation_chunk(int(orientation)), *colour_chunks(image.info)]
    if image.mode.startswith("I;16"):
        samples = image.tobytes("raw", "I;16B") if image.mode != "I;16B" else image.tobytes()
        return _png.encode(samples, image.size, 1, 16, chunks)
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    if image.mode == "P" or image.mode[-1] in "Aa" or "transparency" in image.info:
        mode += "A"
    return _png.encode(image.convert(mode).tobytes(), image.size, len(mode), 8, chunks)


def as_tiff(image: Any, orientation: int) -> bytes:
    """For the samples that PNG cannot hold."""
    file = io.BytesIO()
    image.copy().save(file, "TIFF", compression="raw", tiffinfo={ORIENTATION: orientation})
    return file.getvalue()


def orientation_chunk(orientation: int) -> _png.Chunk:
    """Exif with one field, which is one 16-bit number."""
    return b"eXIf", struct.pack(">4sIHHHIH6x", b"MM\0*", 8, 1, ORIENTATION, 3, 1, orientation)


def colour_chunks(info: dict[str, Any]) -> Iterator[_png.Chunk]:
    def fractions(*values: float) -> bytes:
        return b"".join(struct.pack(">I", round(value * 100_000)) for value in values)

    if info.get("icc_profile"):
        yield b"iCCP", b"profile\0\0" + zlib.compress(info["icc_profile"], 0)
    if "srgb" in info:
        yield b"sRGB", b"\0"
    if "gamma" in info:
        yield b"gAMA", fractions(info["gamma"])
    if "chromaticity" in info:
        yield b"cHRM", fractions(*info["chromaticity"])
