"""The engine's images."""

import ctypes
import os

from ._native import Handle, call, library
from ._sources import Source, as_file


class Image:
    """An upright RGB image."""

    def __init__(self, pointer: int) -> None:
        self._handle = Handle("image", pointer)
        self.width: int = library.caption_image_width(pointer)
        self.height: int = library.caption_image_height(pointer)

    def __repr__(self) -> str:
        return f"<caption.Image {self.width}x{self.height}>"

    @classmethod
    def open(cls, source: Source, min_side: int = 0) -> "Image":
        """Read a path, a file's bytes, an open file, a PIL image or a NumPy array. Large photos
        may shrink, but to no less than `min_side`."""
        file = as_file(source)
        if isinstance(file, bytes):
            return cls(call("image_decode", file, len(file), min_side))
        return cls(call("image_open", os.fsencode(file), min_side, subject=os.fspath(file)))

    @classmethod
    def from_rgb(cls, pixels: bytes, width: int, height: int) -> "Image":
        if len(pixels) != width * height * 3:
            raise ValueError(f"{len(pixels)} bytes are not {width}x{height} RGB pixels")
        return cls(call("image_from_rgb", pixels, width, height))

    def resize(self, width: int, height: int) -> "Image":
        return Image(call("image_resize", self._handle, width, height))

    @property
    def pixels(self) -> bytes:
        start = library.caption_image_pixels(self._handle)
        return ctypes.string_at(start, self.width * self.height * 3)
