"""Samples the collections of pictures unlike COCO's. None has captions, but some have classes."""

import random
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Collection:
    pattern: str  # below the folder that holds a checkout of each repository
    most: int  # pictures of each class
    label: str = ""  # an expression whose first group is the path's class name
    is_photo: bool = True


COLLECTIONS = [
    # Things
    Collection("Homework2-Caltech101/101_*/[a-z]*/*.jpg", 25, r"([^/]+)/[^/]+$"),
    Collection("PhotoArt50/*/*p_*.jpg", 25, r"\d+\.([^/]+?)(-101)?/[^/]+$"),
    Collection("imagen/imagen/*.jpg", 5, r"n\d+_\d+_([^/]+)\.jpg$"),
    Collection("Targeted-Transfer/dataset/images/*.png", 1000),
    Collection("Fridge2Fork/Food Images/*/*.jpg", 600),
    Collection("GroceryStoreDataset/dataset/train/[FV]*/**/*.jpg", 5, r"train/\w+/([^/]+)/"),
    Collection("459_art_site/img/*.jpg", 1000),
    Collection("car_dataset1/cars_train/*.jpg", 300),
    Collection("Saliency-Detection-on-Multi-Feature/images/*.jpg", 1000),
    Collection("coins-dataset/classified/*/*/*.jpg", 40),
    # People
    Collection("Politician-Face-Classifier/Dataset/*/*", 1200),
    Collection("congress-photos/img/200x250/*.jpg", 300),
    Collection("predicting-human-gaze-beyond-pixels/data/stimuli/*.jpg", 700),
    Collection("old-photos/docs/photos/*", 140),
    Collection("Sports-Type-Classifier/data/*/*.jpg", 2000),
    Collection("clothing-co-parsing/photos/*.jpg", 400),
    # Places
    Collection("Image-to-Poem-Generation-Using-Deep-Generative-Models/data/images/*.jpg", 5500),
    Collection("Houses-dataset/Houses Dataset/*_frontal.jpg", 300),
    Collection("indian-monuments-visual-search/images/*/*/*.jpg", 400),
    Collection("BSDS500/BSDS500/data/images/*/*.jpg", 500),
    Collection("SelfExSR/data/*/*/*HR.png", 180),
    Collection("7-Wonders-Of-The-World-Recognition-System/*/Dataset/*/*/*", 200),
    # Not photos
    Collection("Game-or-book-cover-classifier/data/books/*", 250, is_photo=False),
    Collection("site/source/themes/screenshots/*", 250, is_photo=False),
    Collection("PhotoArt50/*/*a_*.jpg", 24, r"\d+\.([^/]+?)(-101)?/[^/]+$", is_photo=False),
    Collection("PeopleArt/JPEGImages/*/*.jpg", 1800, is_photo=False),
    Collection("Homework3-PACS/PACS/[acs]*/*/*", 90, r"PACS/\w+/(\w+)/", is_photo=False),
    Collection("OpenCQA/chart_images/*.png", 350, is_photo=False),
    Collection("appimage.github.io/database/*/screenshot.png", 450, is_photo=False),
    Collection("appimage.github.io/database/*/icons/*/*.png", 400, is_photo=False),
    Collection("Movies-Poster_Dataset/Images/*.jpg", 400, is_photo=False),
    Collection("DocBank/DocBank_samples/*/*_ori.jpg", 100, is_photo=False),
    Collection("PubLayNet/examples/*.jpg", 20, is_photo=False),
    Collection("CS-Notes/notes/pics/*.png", 300, is_photo=False),
    Collection("cartopy/lib/**/baseline_images/**/*.png", 60, is_photo=False),
    Collection("30DayMapChallenge/**/*.png", 60, is_photo=False),
]


@dataclass(frozen=True)
class Picture:
    path: Path
    is_photo: bool  # as far as its collection tells
    names: tuple[str, ...]  # of its class, if it has one


def imagenet_pictures(root: Path) -> list[Picture]:
    """Some of ImageNet's validation set."""
    folder = root / "acuity-dataset/ILSVRC2012_VAL_SET"
    lines = (folder / "synset_words.txt").read_text().splitlines()
    classes = [tuple(line.split(" ", 1)[1].split(", ")) for line in lines]
    rows = sorted(line.split(",") for line in (folder / "dataset.txt").read_text().splitlines())
    return [Picture(folder / name, True, classes[int(at)]) for name, at in rows]


def sample_pictures(root: Path) -> list[Picture]:
    pictures = []
    for collection in COLLECTIONS:
        chooser, classes = random.Random(0), defaultdict(list)
        for path in sorted(root.glob(collection.pattern)):
            found = re.search(collection.label, str(path)) if collection.label else None
            classes[(re.sub("[-_]", " ", found[1]).lower(),) if found else ()].append(path)
        for names, paths in classes.items():
            chosen = sorted(chooser.sample(paths, min(collection.most, len(paths))))
            pictures += [
                Picture(own, collection.is_photo or "photo" in own.parts, names) for own in chosen
            ]
    return pictures
