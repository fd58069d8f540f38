"""Writes PNG, so that pixels from Python take the same way through the engine as a file's."""

import struct
import zlib
from collections.abc import Iterable

Chunk = tuple[bytes, bytes]  # its name and its data
COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # by the number of channels


def encode(
    samples: bytes,
    size: tuple[int, int],
    channels: int,
    depth: int = 8,
    chunks: Iterable[Chunk] = (),
    compression: int = 0,
) -> bytes:
    """`samples` are [height][width][channels], and big-endian if they have 16 bits."""
    width, height = size
    pitch, view = width * channels * depth // 8, memoryview(samples)
    rows = b"\0".join([b"", *(view[y * pitch : (y + 1) * pitch] for y in range(height))])
    header = struct.pack(">IIBB3x", width, height, depth, COLOUR_TYPES[channels])
    pixels = zlib.compress(rows, compression)
    parts = [b"\x89PNG\r\n\x1a\n"]
    for name, data in [(b"IHDR", header), *chunks, (b"IDAT", pixels), (b"IEND", b"")]:
        checksum = zlib.crc32(data, zlib.crc32(name))
        parts += [struct.pack(">I", len(data)), name, data, struct.pack(">I", checksum)]
    return b"".join(parts)
