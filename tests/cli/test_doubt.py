import json
import random
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

from tests.helpers import CAT, DEFAULT, SAMPLES, Command, add_photos
from tools.capfile.model_file import ModelFile


def save_chart(path):
    chart, chooser = Image.new("RGB", (400, 300), "white"), random.Random(0)
    draw = ImageDraw.Draw(chart)
    draw.line([(40, 20), (40, 260), (380, 260)], "black", 2)
    for index in range(7):
        draw.rectangle(
            [55 + 45 * index, chooser.randint(40, 220), 85 + 45 * index, 259], "steelblue"
        )
        draw.text((55 + 45 * index, 268), str(2010 + index), "black")
    chart.save(path)


def test_any_even_picture_is_blank_and_one_with_a_small_mark_is_not(cli):
    rng = np.random.default_rng(0)
    for index in range(12):
        height, width = rng.integers(250, 700, 2) if index else (1, 1)
        slope = np.linspace(0, rng.uniform(0, 60), width)[:, None]
        values = rng.uniform(0, 255, 3) + slope + rng.normal(0, index, (height, width, 3))
        picture = Image.fromarray(values.clip(0, 255).astype(np.uint8))
        picture.save(f"blank-{index}.png")
        picture = picture.resize((500, 400))
        ink = "black" if values.mean() > 128 else "white"
        ImageDraw.Draw(picture).text(tuple(rng.integers(20, 380, 2)), "Hello", ink, font_size=14)
        picture.save(f"marked-{index}.png")
    Image.new("RGBA", (64, 64)).save("blank-clear.png")
    for record in cli.records("."):
        assert record.get("doubt") == ("blank" if "blank" in record["file"] else None)


def test_a_blank_is_told_of_held_back_and_remembered_by_its_grid(cli):
    Image.new("RGB", (64, 48), "white").save("white.png")
    done = cli("white.png", "--sidecars", "--xmp", "--save-features", "grids")
    assert done.stdout and "white.png: the picture is blank" in done.stderr
    assert "1 held back" in done.stderr and not [*Path().glob("*.txt"), *Path().glob("*.xmp")]
    assert cli("white.png", "--json").stderr == cli("white.png", "-q").stderr == ""
    assert cli.record("--features", "grids")["doubt"] == "blank"
    assert cli.record("white.png", "--language", "de")["doubt"] == "blank"


def test_an_in_box_model_doubts_a_chart_and_says_what_to_pull(shipped):
    save_chart("chart.png")
    assert [r.get("doubt") for r in shipped.records("chart.png", CAT)] == ["unfamiliar", None]
    told = shipped("chart.png", "chart.png").stderr
    assert "chart.png: the picture is unfamiliar" in told
    assert told.count("caption --pull siglip2-transformer") == 1


def test_a_models_header_can_set_its_own_doubt(tiny):
    add_photos(".", *(f"{index}.png" for index in range(6)))
    confidences = sorted(record["confidence"] for record in Command(tiny.int8).records("."))
    file, least = ModelFile.read(tiny.int8), (confidences[2] + confidences[3]) / 2
    file.header["doubt"] = {"least_confidence": least}
    file.write(Path("wary.cap"))
    records = Command("wary.cap").records(".")
    assert ["doubt" in record for record in records] == [r["confidence"] < least for r in records]
    assert "doubt" not in Command("wary.cap").record("0.png", "--explain", "two two two")


@pytest.mark.parametrize("name", ["text", "json", "jsonl", "csv", "coco"])
def test_min_confidence_leaves_photos_out_of_every_output(name):
    captioner = Command(DEFAULT)
    low, high = sorted(
        captioner.records(CAT, SAMPLES / "rocket.jpg"), key=lambda r: r["confidence"]
    )
    flags = ("--format", name, "-o", "out", "--html", "page", "--heatmaps", "maps", "--resume")
    for least, shown in ((high["confidence"], [high]), (0, [low, high])):
        captioner(low["file"], high["file"], *flags, "--min-confidence", least)
        for text in (Path("out").read_text(), Path("page/photos.js").read_text()):
            assert [record for record in (low, high) if record["caption"] in text] == shown
        assert len(list(Path("maps").iterdir())) == len(shown)


def test_beside_sidecars_the_table_still_lists_what_was_held_back(cli):
    add_photos(".", "a.jpg")
    cli("a.jpg", "--sidecars", "--min-confidence", 1, "-o", "out.json")
    assert len(json.loads(Path("out.json").read_text())) == 1 and not Path("a.txt").exists()
