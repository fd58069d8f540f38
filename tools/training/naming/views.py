"""The ways in which a picture is shown: as it is, or worn.

Each collection has its own sizes and codecs. Wearing pictures at random keeps a model
from telling by anything but its content where a picture came from.
"""

import io
import random
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFile, ImageFilter

from tools.data.views import View

ImageFile.LOAD_TRUNCATED_IMAGES = True  # as a few in the collections are
FILTERS = (Image.Resampling.BILINEAR, Image.Resampling.BICUBIC, Image.Resampling.LANCZOS)


@dataclass(frozen=True)
class SiglipView(View):
    """Resized as the engine resizes for SigLIP 2."""

    wear: float = 0  # the chance that it is worn

    def pixels(self, side: int) -> NDArray[np.uint8]:
        picture = on_white(Image.open(self.photo.path))
        chooser = random.Random(self.photo.path.name)
        if chooser.random() < self.wear:
            picture = worn(picture, chooser)
        return np.array(picture.resize((side, side), Image.Resampling.BILINEAR))


def on_white(picture: Image.Image) -> Image.Image:
    if not picture.has_transparency_data:
        return picture.convert("RGB")
    ground = Image.new("RGBA", picture.size, "white")
    return Image.alpha_composite(ground, picture.convert("RGBA")).convert("RGB")


def worn(picture: Image.Image, chooser: random.Random) -> Image.Image:
    size = (chooser.randint(176, 320), chooser.randint(176, 320))
    picture = picture.resize(size, chooser.choice(FILTERS))
    if chooser.random() < 0.35:
        return picture.filter(ImageFilter.UnsharpMask(1, chooser.randint(50, 200), 0))
    saved = io.BytesIO()
    picture.save(saved, chooser.choice(("JPEG", "WEBP")), quality=chooser.randint(25, 90), method=0)
    return Image.open(saved)
