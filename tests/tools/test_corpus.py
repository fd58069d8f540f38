import json
from pathlib import Path

import pytest

from tests.helpers import add_photos
from tools.data.corpus import Box, Photo, read_photos
from tools.data.views import balanced_views
from tools.errors import CorpusError

CAPTIONS = {"a.jpg": ["A dog.", "Un café."], "sub/b.png": ["A cat."]}
LISTS = {
    "coco": {
        "images": [{"id": i, "file_name": name} for i, name in enumerate(CAPTIONS)],
        "annotations": [
            {"image_id": i, "caption": c} for i, own in enumerate(CAPTIONS.values()) for c in own
        ],
    },
    "karpathy": {
        "images": [
            {"filename": name, "split": "restval", "sentences": [{"raw": c} for c in own]}
            for name, own in CAPTIONS.items()
        ]
    },
    "rows": [{"file_name": name, "text": c} for name, own in CAPTIONS.items() for c in own],
}
TEXTS = {name: json.dumps(document, indent=1) for name, document in LISTS.items()}
TEXTS["lines"] = "".join(
    json.dumps({"file_name": n, "captions": c}) + "\n\n" for n, c in CAPTIONS.items()
)
EXPECTED = [Photo(Path("p", name), tuple(own)) for name, own in CAPTIONS.items()]


@pytest.mark.parametrize("kind", TEXTS)
def test_every_list_format_gives_the_same_photos(kind):
    add_photos("p", *CAPTIONS)
    Path("list.json").write_text(TEXTS[kind], encoding="utf-8-sig", newline="\r\n")
    assert read_photos(Path("list.json"), [Path("p")]) == EXPECTED


def test_sidecars_give_the_same_photos():
    add_photos("p", *CAPTIONS, "no-caption.jpg")
    Path("p/a.txt").write_text("A dog.\r\n\r\nUn café.\r\n", encoding="utf-8-sig")
    Path("p/sub/b.png.txt").write_text("A cat.")
    assert read_photos(Path("p")) == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no photo with a caption"),
        (b'{"file_name": "a"', "not JSON"),
        (b'{"file_name": "a"}', "entry 1 has no field"),
        (b'{"file_name": "a", "caption": 5}', "entry 1 is malformed"),
        ("{}".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_list_is_named(content, cause):
    Path("list.json").write_bytes(content)
    with pytest.raises(CorpusError, match=f"list.json: .*{cause}"):
        read_photos(Path("list.json"))


def test_only_photos_of_rare_things_are_mirrored():
    photos = [
        Photo(Path(label), ("x",), (Box(label, 0, 0, 0.25, 1),)) for label in ("person", "oven")
    ]
    *plain, mirrored = balanced_views(photos, {"person"})
    assert len(plain) == 2 and mirrored.boxes() == [Box("oven", 0.75, 0, 1, 1)]
