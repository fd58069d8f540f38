"""The engine's images."""

import ctypes
import os

from ._native import Handle, call, library
from ._sources import Source, as_file

# In the order of caption_pixel_layout, each with its bytes a pixel.
LAYOUTS = {"RGB": 3, "BGR": 3, "RGBA": 4, "BGRA": 4, "GRAY": 1}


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

    @classmethod
    def from_pixels(
        cls, pixels: bytes, width: int, height: int, layout: str, stride: int = 0
    ) -> "Image":
        """`layout` is "RGB", "BGR", "RGBA", "BGRA" or "GRAY". `stride` is the bytes from one row
        to the next, or 0 if the rows have no gaps."""
        if layout not in LAYOUTS:
            raise ValueError(f"the layout must be one of {tuple(LAYOUTS)}")
        row = width * LAYOUTS[layout]
        if min(width, height, stride) < 0 or len(pixels) < (stride or row) * (height - 1) + row:
            raise ValueError(f"{len(pixels)} bytes are not {width}x{height} {layout} pixels")
        number = list(LAYOUTS).index(layout)
        return cls(call("image_from_pixels", pixels, width, height, stride, number))

    def resize(self, width: int, height: int) -> "Image":
        return Image(call("image_resize", self._handle, width, height))

    @property
    def pixels(self) -> bytes:
        start = library.caption_image_pixels(self._handle)
        return ctypes.string_at(start, self.width * self.height * 3)
