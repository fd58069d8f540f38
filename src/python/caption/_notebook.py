"""A caption and its heatmaps as HTML, in plain pictures, which every notebook lets through."""

import base64
import html
import math
from typing import TYPE_CHECKING

from . import _png
from ._image import Image

if TYPE_CHECKING:
    from ._results import Caption, Word

SIDE = 160
MOST_MAPS = 12

# The scale of the command's heatmaps: see src/report/scale.c.
LOWEST, DOUBLINGS, OPACITY, STOP_SPACING = 0.5, 5, 0.55, 15
STOPS = bytes.fromhex(
    "000004 0a0722 1e0c45 380962 510e6c 69166e 801f6c 982766 b0315b "
    "c63d4d d94d3d e9612b f47918 fa9407 fcb014 f8cd37 f2ea69 fcffa4"
)


def thumbnail_of(image: Image) -> Image:
    scale = SIDE / max(image.width, image.height)
    return image.resize(max(1, round(image.width * scale)), max(1, round(image.height * scale)))


def percent(share: float) -> str:
    if share < 0.001:
        return "<0.1%"
    return f"{share:.1%}" if share < 0.0095 else f"{share:.0%}"


def level_of(times_even: float) -> int:
    return round(255 * min(math.log2(max(times_even / LOWEST, 1)) / DOUBLINGS, 1))


def colour_of(level: int, channel: int) -> int:
    stop, past = divmod(level, STOP_SPACING)
    low, high = STOPS[3 * stop + channel], STOPS[3 * (stop + (past > 0)) + channel]
    return low + (high - low) * past // STOP_SPACING


def heatmap(word: "Word", photo: Image | None) -> bytes:
    """Levels are enlarged first and coloured afterwards, so every colour is on the scale."""
    rows, columns = len(word.attention), len(word.attention[0])
    cells = [level_of(share * rows * columns) for row in word.attention for share in row]
    size = (photo.width, photo.height) if photo else (SIDE, SIDE)
    gray = bytes(level for level in cells for _ in range(3))
    pixels = bytearray(Image.from_rgb(gray, columns, rows).resize(*size).pixels)
    for channel in range(3):
        colours = bytes(colour_of(level, channel) for level in range(256))
        pixels[channel::3] = pixels[channel::3].translate(colours)
    if photo:
        pairs = zip(pixels, photo.pixels, strict=True)
        pixels = bytearray(int(under + OPACITY * (over - under)) for over, under in pairs)
    return _png.encode(bytes(pixels), size, 3, compression=6)


def figure(png: bytes, label: str) -> str:
    source, text = base64.b64encode(png).decode(), html.escape(label)
    return (
        '<div style="display: inline-block; margin: 0 8px 8px 0; vertical-align: top">'
        f'<img src="data:image/png;base64,{source}" alt="{text}"><br>{text}</div>'
    )


def shown_words(words: list["Word"]) -> list["Word"]:
    """The keywords in their order; of too many, those that looked hardest at one place."""
    telling = [word for word in words if word.keyword] or words
    ranked = sorted(range(len(telling)), key=lambda i: -max(map(max, telling[i].attention)))
    return [telling[i] for i in sorted(ranked[:MOST_MAPS])]


def caption_html(caption: "Caption", photo: Image | None) -> str:
    notes = " · ".join(filter(None, [percent(caption.confidence), caption.doubt, caption.model]))
    figures = [
        figure(heatmap(word, photo), f"{word.text} {percent(word.probability)}")
        for word in shown_words(caption.words)
    ]
    if photo:
        plain = _png.encode(photo.pixels, (photo.width, photo.height), 3, compression=6)
        figures.insert(0, figure(plain, "the photo"))
    # Jupyter would set what lies between two dollar signs as mathematics.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<p><b>{html.escape(caption.text)}</b> <small>{html.escape(notes)}</small></p>"
        f"{''.join(figures)}</div>"
    )
