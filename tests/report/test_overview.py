from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.helpers import CAT, DEFAULT, SAMPLES, Command, picture

COLOURS = [(245, 166, 20), (86, 180, 233), (40, 200, 150), (232, 135, 190), (240, 228, 66)]
PHOTOGRAPHER, SIDE = SAMPLES / "photographer.jpg", 512


def overview(text, *flags, photo=PHOTOGRAPHER, command=None):
    """Its pixels, and the record."""
    record = (command or Command(DEFAULT)).record(
        photo, "--heatmaps", "out", "--explain", text, *flags
    )
    return np.array(Image.open(f"out/{Path(photo).name}/overview.png")), record


def colour_masks(pixels):
    masks = [np.abs(pixels - np.array(colour)).max(2) < 12 for colour in COLOURS]
    return [mask for mask in masks if mask.any()]


def test_each_thing_has_one_colour_in_the_photo_and_the_caption():
    pixels, record = overview("a man holding a camera in a field")
    regions, words = colour_masks(pixels[:SIDE]), colour_masks(pixels[SIDE:])
    assert len(regions) == len(words) == 3
    middles = [np.nonzero(mask)[1].mean() for mask in words]
    assert middles == sorted(middles)
    # The photo is gray, so a tint is all the colour that it has.
    x, y = (int(SIDE * share) for share in record["words"][4]["focus"])
    red, green, blue = pixels[y - 8 : y + 8, x - 8 : x + 8].mean((0, 1))
    assert red + 10 < green < blue


@pytest.mark.parametrize(
    ("text", "flags", "things"),
    [
        ("a man with a tennis racket", (), 2),
        ("a man with a hot dog", (), 2),
        ("a camera and a man and the camera", (), 2),
        ("a man evokes a camera", (), 2),
        ("a man holding a camera", ("--language", "de"), 2),
    ],
)
def test_a_name_counts_once_and_only_nouns_count(text, flags, things):
    pixels, _ = overview(text, *flags)
    assert len(colour_masks(pixels[SIDE:])) == things


def test_a_caption_that_names_nothing_leaves_the_photo_as_it_is():
    pixels, _ = overview("it is very red")
    plain = np.array(Image.open(PHOTOGRAPHER).convert("RGB"), int)
    assert not colour_masks(pixels) and pixels[SIDE:].max() > 200
    assert np.abs(pixels[:SIDE] - plain).mean() < 4


@pytest.mark.parametrize("size", [(1, 1), (9000, 3), (3, 9000), (60, 40)])
@pytest.mark.parametrize("length", [16, 400])
def test_any_photo_leaves_room_for_a_long_caption(cli, size, length):
    picture(0, size).save("a.png")
    text = "a dog and a man with a " * 8 + "w" * 90
    pixels, _ = overview(text, "--heatmap-size", length, photo="a.png", command=cli)
    caption = pixels[Image.open("out/a.png/01-a.png").height :]
    assert pixels.shape[1] >= 320 and caption.max() > 200
    edges = np.concatenate([caption[:, 0], caption[:, -1], caption[0], caption[-1]])
    assert edges.max() == 24


def test_resuming_draws_a_missing_overview(cli):
    flags = ("--heatmaps", "out", "-o", "all.jsonl", "--resume")
    cli(CAT, *flags)
    Path("out/cat.jpg/overview.png").unlink()
    cli(CAT, *flags)
    assert Path("out/cat.jpg/overview.png").exists()
