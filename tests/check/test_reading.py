"""--read, against pictures whose print is known."""

import csv
import io
import os
import random
from pathlib import Path

import numpy as np
import pytest
from caption import Captioner, CaptionError
from PIL import Image

from tests.helpers import BUILD, CAT, DEFAULT, Command, picture, run
from tests.printing import NOTICE, printed
from tests.serve.serving import Server
from tests.systems import needs_loader, needs_tesseract

pytestmark = needs_tesseract
TEXT = "\n".join(NOTICE)


@pytest.fixture
def notice():
    page, words = printed(NOTICE)
    page.save("notice.png")
    return page, words


def edges(word):
    x, y, width, height = word["box"]
    return x, y, x + width, y + height


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_words_and_boxes_are_found_whichever_way_up(cli, notice, turn):
    page, words = notice
    page.rotate(turn, expand=True).save("turned.png")
    record = cli.record("turned.png", "--read")
    assert (record["text"], record["text_turn"]) == (TEXT, turn)
    assert record["size"] == list(Image.open("turned.png").size)
    assert [word["line"] for word in record["text_words"]] == [0] * 4 + [1] * 4 + [2] * 3
    for found, (text, box) in zip(record["text_words"], words, strict=True):
        mask = Image.new("1", page.size)
        mask.paste(1, tuple(map(round, box)))
        assert found["word"] == text and 0.8 < found["confidence"] <= 1
        assert edges(found) == pytest.approx(mask.rotate(turn, expand=True).getbbox(), abs=6)


@pytest.mark.parametrize("seed", range(3))
def test_numbers_are_read_exactly_at_any_size_and_in_any_colours(cli, seed):
    draw = random.Random(seed)
    lines = [f"Order {draw.randrange(10**9)} costs {draw.randrange(99)} pounds" for _ in range(3)]
    height, colours = draw.randrange(12, 60), draw.sample(["navy", "lightyellow"], 2)
    printed(lines, (24 * height, 8 * height), height, *colours)[0].save("order.png")
    assert cli.record("order.png", "--read")["text"].splitlines() == lines


def test_a_large_jpeg_is_read_at_its_own_resolution_as_tesseract_reads_it(cli):
    printed(NOTICE, (2400, 1000), 24)[0].save("page.jpg", quality=90)
    record = cli.record("page.jpg", "--read")
    own = run("tesseract", "page.jpg", "-", "tsv", env=os.environ | {"OMP_THREAD_LIMIT": "1"})
    rows = [row for row in csv.reader(own.stdout.splitlines(), delimiter="\t") if row[0] == "5"]
    assert record["size"] == [2400, 1000] and record["text"] == TEXT
    assert [word["box"] for word in record["text_words"]] == [
        pytest.approx(list(map(int, row[6:10])), abs=1) for row in rows
    ]


def test_a_picture_longer_than_tesseract_takes_is_still_read(cli):
    strip = Image.new("RGB", (300, 34000), "white")
    strip.paste(printed(["The last line"], (300, 100), 30)[0], (0, 33800))
    strip.save("strip.png")
    record = cli.record("strip.png", "--read")
    assert record["text"] == "The last line" and 33800 < record["text_words"][0]["box"][1] < 33900


def test_a_picture_with_no_print_has_no_text_and_no_messages(cli):
    picture(1, (1, 1)).save("dot.png")
    picture(2, (900, 5)).save("line.png")
    assert cli("dot.png", "line.png", CAT, "--read", "-q").stderr == ""
    for record in cli.records("dot.png", "line.png", CAT, "--read"):
        assert (record["text"], record["text_words"]) == ("", [])
    assert "text" not in cli.record(CAT)


def test_a_region_keeps_only_its_words(cli, notice):
    assert cli.record("notice.png", "--read", "--region", "0,0,1,0.22")["text"] == NOTICE[0]


def test_languages_are_a_flag_and_a_missing_one_is_named(cli, notice):
    lines = ["Вход для людей", "Library opening hours"]
    printed(lines)[0].save("sign.png")
    record = cli.record("sign.png", "--read", "--read-languages", "rus,eng")
    assert record["text"].splitlines() == lines
    for names in ("zz_top", "eng+zz_top"):
        assert "tesseract-ocr-zz-top" in cli.refusal(CAT, "--read-languages", names, status=2)
    assert "names like" in cli.refusal(CAT, "--read-languages", "../eng", status=2)
    bare = os.environ | {"TESSDATA_PREFIX": str(Path.cwd())}
    assert "tesseract-ocr-eng" in cli.refusal(CAT, "--read", status=2, env=bare)


@needs_loader
def test_a_missing_tesseract_is_named(cli):
    Path("libtesseract.so.5").touch()
    env = os.environ | {"LD_LIBRARY_PATH": str(Path.cwd())}
    assert "Debian package tesseract-ocr" in cli.refusal(CAT, "--read", status=2, env=env)
    assert cli(CAT, env=env).stdout == cli(CAT).stdout


def test_reading_can_be_stopped_and_is_not_done_twice(notice):
    printed(NOTICE[::-1])[0].save("other.png")
    run(BUILD / "tests/check/check_recognise", "notice.png", "other.png")


def test_each_output_has_the_text(cli, notice):
    assert cli("notice.png", "--read").stdout == cli("notice.png").stdout + TEXT + "\n"
    table = cli("notice.png", "none.png", "--read", "--tags", "--format", "csv", status=1).stdout
    assert sorted(row["text"] for row in csv.DictReader(io.StringIO(table))) == ["", TEXT]
    assert Command(DEFAULT).record("notice.png", "--read", "--language", "de")["text"] == TEXT
    assert "--read" in cli.refusal("notice.png", "--read", "--format", "coco", status=2)
    cli("notice.png", "-o", "out.json", "--resume")
    assert "--read" in cli.refusal("notice.png", "-o", "out.json", "--resume", "--read", status=2)


def test_the_map_of_the_print_is_bright_in_the_boxes_alone(cli, notice):
    record = cli.record("notice.png", "--read", "--heatmaps", "maps", "--heatmap-size", 640)
    drawn = Image.open("maps/notice.png/text.png").convert("L")
    is_bright = np.asarray(drawn) > drawn.getpixel((0, 0)) + 20
    boxes = Image.new("1", drawn.size)
    for left, top, right, bottom in map(edges, record["text_words"]):
        boxes.paste(1, (left, top, right + 1, bottom + 1))
    is_inside = np.asarray(boxes)
    assert not is_bright[~is_inside].any() and is_bright[is_inside].mean() > 0.5


@pytest.mark.plain_build
def test_python_reads_as_the_command_does(cli, tiny, notice):
    engine, record = Captioner(tiny.int8), cli.record("notice.png", "--read")
    found = engine.caption("notice.png", read=True, read_languages=["eng"]).reading
    assert (found.text, found.size, found.turn) == (TEXT, (640, 400), 0)
    assert [list(word.box) for word in found.words] == [w["box"] for w in record["text_words"]]
    assert engine.caption("notice.png", read=False).reading is None
    with pytest.raises(CaptionError, match="needs the photo"):
        engine.caption(engine.encode("notice.png"), read=True)


def test_the_server_reads_as_the_command_does(cli, tiny, notice):
    body, record = Path("notice.png").read_bytes(), cli.record("notice.png", "--read")
    with Server("-m", tiny.int8) as server:
        assert server.json("/caption?read", body) == record | {"file": "-"}
        assert "text" not in server.json("/caption?read=false", body)
        assert "zz" in server.text("/caption?read=1&read-languages=eng,zz", body, status=415)
