"""Names a picture's main colours and its plain background, from its pixels."""

import colorsys
from collections import Counter
from dataclasses import dataclass
from functools import cache

import numpy as np

from tools.data.corpus import Photo
from tools.data.views import View

SIDE = 48
HUES = {
    15: "red",
    42: "orange",
    68: "yellow",
    170: "green",
    255: "blue",
    295: "purple",
    340: "pink",
    361: "red",
}
NEUTRAL = ("black", "gray", "white")


@dataclass(frozen=True)
class Palette:
    background: str  # empty unless the border is plain
    colours: tuple[str, ...]  # one or two, of the rest
    is_gray: bool


@cache
def colour_name(red: int, green: int, blue: int) -> str:
    """From levels of 0 to 15."""
    hue, saturation, value = colorsys.rgb_to_hsv(red / 15, green / 15, blue / 15)
    if value < 0.25 or saturation < 0.22:
        return "black" if value < 0.3 else "white" if value > 0.85 else "gray"
    name = next(name for limit, name in HUES.items() if hue * 360 < limit)
    return "brown" if name == "orange" and (value < 0.7 or saturation < 0.5) else name


def palette_of(photo: Photo) -> Palette:
    # Every fourth pixel, unmixed, so that thin lines keep their colour.
    pixels = View(photo).pixels(4 * SIDE)[2::4, 2::4]
    names = np.array([[colour_name(*pixel) for pixel in row] for row in (pixels // 16).tolist()])
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    usual = np.median(border, 0)
    is_plain = (np.abs(border - usual).max(1) < 10).mean() > 0.7
    background = colour_name(*(usual // 16).astype(int).tolist()) if is_plain else ""
    if (pixels.min(2) > 250).mean() > 0.45:  # paper, perhaps with a frame
        background = "white"
    counts = Counter(name for name in names.flatten().tolist() if name != background)
    is_gray = sum(counts[name] for name in counts if name not in NEUTRAL) < 0.01 * SIDE**2
    # A hue is more telling than the gray of text and edges.
    ranked = Counter({name: n * (1 if name in NEUTRAL else 3) for name, n in counts.items()})
    colours = [name for name, n in ranked.most_common(2) if n > 0.15 * ranked.total()]
    return Palette(background, tuple(colours), is_gray)
