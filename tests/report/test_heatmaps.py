from pathlib import Path

import numpy as np
import pytest
from matplotlib import colormaps
from PIL import Image

from tests.helpers import CAT, picture, words_of


def test_a_map_for_each_word_and_none_from_an_earlier_caption(cli):
    cli(
        CAT, "--heatmaps", "out", "--explain", "an earlier and longer caption", "--heatmap-size", 32
    )
    Path("out/cat.jpg/notes.png").touch()
    words = words_of(cli.record(CAT, "--heatmaps", "out", "--explain", "a café"))
    names = sorted(path.name for path in Path("out/cat.jpg").iterdir())
    assert names == [f"{i:02}-{word}.png" for i, word in enumerate(words, 1)] + [
        "notes.png",
        "overview.png",
        "sheet.png",
    ]
    assert Image.open("out/cat.jpg/01-a.png").size == (512, 341)


@pytest.mark.parametrize(
    ("size", "upright"), [((60, 30), (50, 100)), ((9000, 3), (1, 100)), ((1, 1), (100, 100))]
)
def test_maps_lie_on_the_upright_photo(cli, size, upright):
    exif = Image.Exif()
    exif[0x0112] = 6
    picture(0, size).save("a.jpg", exif=exif)
    cli("a.jpg", "--heatmaps", "out", "--heatmap-size", 100, "--explain", "dog")
    assert Image.open("out/a.jpg/01-dog.png").size == upright


def test_colours_follow_the_stated_scale(cli):
    Image.new("RGB", (70, 70)).save("black.png")
    flags = ("--heatmaps", "out", "--heatmap-size", 70, "--attention", "--region", "0.3,0,0.7,0.5")
    (word,) = cli.record("black.png", "--explain", "dog", *flags)["words"]
    level = np.log2(np.maximum(np.array(word["attention"]) * 196, 0.5) / 0.5) / 5
    expected = colormaps["inferno"](level.clip(0, 1))[..., :3] * 255 * 0.55
    centres = np.array(Image.open("out/black.png/01-dog.png"))[2::5, 2::5]
    assert expected.max() > 80 and np.abs(centres - expected).max() < 5


def test_the_sheet_draws_each_letter_of_a_label(cli):
    def label(word):
        cli(CAT, "--heatmaps", "out", "--heatmap-size", 16, "--explain", word)
        return np.array(Image.open("out/cat.jpg/sheet.png"))[225:260, 276:]

    assert label("äa").min() < 50
    assert not np.array_equal(label("äa"), label("öa"))
