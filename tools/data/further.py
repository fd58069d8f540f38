"""Samples the collections of pictures unlike COCO's, which have class names but no captions."""

import random
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Collection:
    pattern: str  # below the folder that holds a checkout of each repository
    is_photo: bool
    label: str  # an expression whose first group is the path's class name; empty if there is none
    most: int  # pictures of each class


COLLECTIONS = [
    Collection("Homework2-Caltech101/101_*/[a-z]*/*.jpg", True, r"([^/]+)/[^/]+$", 18),
    Collection("PhotoArt50/*/*a_*.jpg", False, r"\d+\.([^/]+?)(-101)?/[^/]+$", 26),
    Collection("PhotoArt50/*/*p_*.jpg", True, r"\d+\.([^/]+?)(-101)?/[^/]+$", 8),
    Collection("imagen/imagen/*.jpg", True, r"n\d+_\d+_([^/]+)\.jpg$", 5),
    Collection("Fridge2Fork/Food Images/*/*.jpg", True, "", 600),
    Collection("GroceryStoreDataset/dataset/train/[FV]*/**/*.jpg", True, r"train/\w+/([^/]+)/", 5),
    Collection("PeopleArt/JPEGImages/*/*.jpg", False, "", 1000),
    Collection("OpenCQA/chart_images/*.png", False, "", 450),
    Collection("appimage.github.io/database/*/screenshot.png", False, "", 550),
    Collection("appimage.github.io/database/*/icons/*/*.png", False, "", 450),
    Collection("Homework3-PACS/PACS/[acs]*/*/*", False, r"PACS/\w+/(\w+)/", 90),
]


@dataclass(frozen=True)
class Picture:
    path: Path
    is_photo: bool  # as far as its collection tells
    label: str


def imagenet_pictures(root: Path) -> dict[Path, list[str]]:
    """Some of ImageNet's validation set, each with the names of its class."""
    folder = root / "acuity-dataset/ILSVRC2012_VAL_SET"
    classes = (folder / "synset_words.txt").read_text().splitlines()
    rows = sorted(line.split(",") for line in (folder / "dataset.txt").read_text().splitlines())
    return {folder / name: classes[int(at)].split(" ", 1)[1].split(", ") for name, at in rows}


def sample_pictures(root: Path) -> list[Picture]:
    chooser, pictures = random.Random(0), []
    for collection in COLLECTIONS:
        classes = defaultdict(list)
        for path in sorted(root.glob(collection.pattern)):
            found = re.search(collection.label, str(path)) if collection.label else None
            classes[re.sub("[-_]", " ", found[1]).lower() if found else ""].append(path)
        for label, paths in classes.items():
            chosen = chooser.sample(paths, min(collection.most, len(paths)))
            pictures += [
                Picture(p, collection.is_photo or "photo" in p.parts, label) for p in chosen
            ]
    return pictures
