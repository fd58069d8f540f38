"""Balances a skewed corpus: photos of what it lacks are seen again, mirrored."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from caption import Image
from numpy.typing import NDArray

from tools.data.corpus import Box, Photo


@dataclass(frozen=True)
class View:
    photo: Photo
    mirrored: bool = False

    def pixels(self, side: int) -> NDArray[np.uint8]:
        image = Image.open(self.photo.path, side).resize(side, side)
        pixels = np.frombuffer(image.pixels, np.uint8).reshape(side, side, 3)
        return pixels[:, ::-1] if self.mirrored else pixels

    def boxes(self) -> list[Box]:
        if not self.mirrored:
            return list(self.photo.boxes)
        return [replace(box, left=1 - box.right, right=1 - box.left) for box in self.photo.boxes]


def to_image(pixels: NDArray[np.uint8]) -> Image:
    return Image.from_rgb(pixels.tobytes(), pixels.shape[1], pixels.shape[0])


def balanced_views(photos: Sequence[Photo], common_labels: Collection[str]) -> list[View]:
    """Every photo, and then the mirror image of each whose boxes show nothing common."""
    rare = [
        photo
        for photo in photos
        if common_labels and photo.boxes and all(b.label not in common_labels for b in photo.boxes)
    ]
    return [View(photo) for photo in photos] + [View(photo, mirrored=True) for photo in rare]
