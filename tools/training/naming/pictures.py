"""Chooses what siglip2-transformer is trained on."""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from tools.data.corpus import Photo, json_records, read_photos
from tools.data.further import Picture, imagenet_pictures, sample_pictures
from tools.errors import CorpusError

# A line has the XXH3 of a picture's file, and its model-labelled caption or LEFT_OUT.
LABELS = Path(__file__).parents[2] / "data/labels.tsv"
LEFT_OUT = "-"


@dataclass
class Pictures:
    labelled: list[Photo]
    labels: dict[Path, str]
    classes: dict[Path, Picture]  # of the labelled pictures that are not COCO's
    captioned: list[Photo]  # by people alone
    unseen: list[Photo]  # kept for measuring

    @staticmethod
    def read(arguments: argparse.Namespace) -> "Pictures":
        photos = read_photos(arguments.data)
        originals = {path.stem: path for path in arguments.originals.iterdir()}
        sharp = [
            replace(own, path=originals[own.path.stem])
            for own in photos
            if own.path.stem in originals
        ]

        further = sample_pictures(arguments.further) + imagenet_pictures(arguments.further)
        classes = {own.path: own for own in further if own.path.is_file()}
        candidates = sharp + [Photo(path, ()) for path in classes]
        by_content = {xxh3_64_hexdigest(own.path.read_bytes()): own for own in candidates}
        rows = [line.split("\t") for line in arguments.labels.read_text().splitlines()]
        if missing := sum(key not in by_content for key, _ in rows):
            raise CorpusError(f"{missing} pictures of {arguments.labels} were not found")
        labels = {by_content[key].path: text for key, text in rows}
        unseen = [
            Photo(source.parent / line["file_name"], ())
            for source in arguments.unseen
            for line in json_records(source)
        ]
        return Pictures(
            [by_content[key] for key, _ in rows],
            {path: text for path, text in labels.items() if text != LEFT_OUT},
            classes,
            [own for own in sharp if own.path not in labels],
            unseen,
        )
