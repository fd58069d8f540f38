"""Reads photos with captions: COCO JSON, Karpathy JSON, JSON Lines, or a folder with .txt files."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tools.errors import CorpusError

PHOTO_SUFFIXES = {
    f".{name}" for name in "jpg jpeg png gif bmp webp heic heif avif tif tiff".split()
}
Record = dict[str, Any]


@dataclass(frozen=True)
class Box:
    label: str
    left: float
    top: float
    right: float
    bottom: float

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom


@dataclass(frozen=True)
class Photo:
    path: Path
    captions: tuple[str, ...]
    boxes: tuple[Box, ...] = ()
    split: str = "train"
    style: int = 0  # which start token its captions follow


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise CorpusError(f"{path}: is not UTF-8 text; save it as UTF-8") from error


def sidecar_records(folder: Path) -> Iterator[Record]:
    for photo in sorted(folder.rglob("*")):
        if photo.suffix.lower() in PHOTO_SUFFIXES and not photo.name.startswith("."):
            sidecars = (photo.with_suffix(".txt"), photo.with_name(f"{photo.name}.txt"))
            if sidecar := next(filter(Path.is_file, sidecars), None):
                captions = read_text(sidecar).splitlines()
                yield {"file_name": str(photo.relative_to(folder)), "captions": captions}


def coco_records(document: Record) -> Iterator[Record]:
    captions = defaultdict(list)
    for annotation in document["annotations"]:
        captions[str(annotation["image_id"])].append(annotation["caption"])
    for image in document["images"]:
        yield {"file_name": image["file_name"], "captions": captions[str(image["id"])]}


def karpathy_records(document: Record) -> Iterator[Record]:
    for image in document["images"]:
        yield {
            "file_name": str(Path(image.get("filepath", ""), image["filename"])),
            "captions": [sentence["raw"] for sentence in image["sentences"]],
            "split": image["split"],
        }


def json_records(path: Path) -> Iterator[Record]:
    text, decoder, at = read_text(path), json.JSONDecoder(), 0
    # A whole document and a line of JSON Lines are both just the next value.
    while (at := skip_space(text, at)) < len(text):
        value, at = decoder.raw_decode(text, at)
        if isinstance(value, list):
            yield from value
        elif "images" in value:
            yield from (coco_records if "annotations" in value else karpathy_records)(value)
        else:
            yield value


def skip_space(text: str, at: int) -> int:
    while at < len(text) and text[at].isspace():
        at += 1
    return at


def first_of(record: Record, *keys: str) -> Any:
    for key in keys:
        if key in record:
            return record[key]
    raise KeyError(" or ".join(keys))


def to_photo(record: Record, folders: Sequence[Path], style: int) -> Photo:
    paths = [folder / first_of(record, "file_name", "file") for folder in folders]
    captions = first_of(record, "captions", "caption", "text")
    captions = [captions] if isinstance(captions, str) else captions
    return Photo(
        path=next(filter(Path.exists, paths), paths[0]),
        captions=tuple(caption.strip() for caption in captions if caption.strip()),
        boxes=tuple(Box(label, *map(float, edges)) for label, *edges in record.get("boxes", [])),
        split=record.get("split", "train").replace("restval", "train"),
        style=style,
    )


def read_photos(source: Path, image_folders: Sequence[Path] = (), style: int = 0) -> list[Photo]:
    """A name in the list is looked for beside the list, then in each of `image_folders`."""
    folders = [source if source.is_dir() else source.parent, *image_folders]
    records = sidecar_records(source) if source.is_dir() else json_records(source)
    photos: list[Photo] = []
    try:
        for record in records:
            photos.append(to_photo(record, folders, style))
    except json.JSONDecodeError as error:
        raise CorpusError(f"{source}: is not JSON: {error}") from error
    except KeyError as error:
        raise CorpusError(f"{source}: entry {len(photos) + 1} has no field {error}") from error
    except (AttributeError, TypeError, ValueError) as error:
        raise CorpusError(f"{source}: entry {len(photos) + 1} is malformed: {error}") from error

    # Lists often repeat a photo, once for each of its captions.
    merged: dict[Path, Photo] = {}
    for photo in photos:
        earlier = merged[photo.path].captions if photo.path in merged else ()
        merged[photo.path] = Photo(**{**vars(photo), "captions": earlier + photo.captions})
    captioned = [photo for photo in merged.values() if photo.captions]
    if not captioned:
        raise CorpusError(f"{source}: holds no photo with a caption")
    return captioned
