"""With a language model installed, the in-box captioner goes first and hands on."""

import json
import shutil
from pathlib import Path

import pytest
from PIL import Image, ImageDraw, ImageFont

from tests.helpers import CAT, PROGRAM, Command, run
from tests.systems import needs_tesseract
from tests.tiny.smolvlm import NAME

QUICK = "dinov2-transformer"


@pytest.fixture
def auto(tiny_smolvlm):
    Path("p").mkdir()
    shutil.copy(CAT, "p/cat.jpg")
    Image.new("RGB", (99, 99), "white").save("p/blank.png")
    page = Image.new("RGB", (300, 200), "white")
    ImageDraw.Draw(page).text((9, 9), "Summer sale\nends today", "navy", ImageFont.load_default(44))
    page.save("p/words.png")

    def records(*arguments, **options):
        done = run(PROGRAM, *arguments, "--json", env=tiny_smolvlm.env, **options)
        return json.loads(done.stdout)

    return records


def models(records):
    return [record["model"] for record in records]


@needs_tesseract
def test_each_picture_goes_to_the_model_that_it_needs(auto, tiny_smolvlm):
    tags = ("--tags", "--min-tag", 0.01)
    blank, cat, words = auto("p", *tags, "--save-features", "g")
    assert models([blank, cat, words]) == [QUICK, QUICK, NAME]
    assert cat == Command(QUICK).record("p/cat.jpg", *tags)
    alone = Command(tiny_smolvlm.model).record("p/words.png")
    assert words["words"][0] == alone["words"][0] and '"Summer sale' in words["caption"]
    assert words["tags"] == Command(QUICK).record("p/words.png", *tags)["tags"] != []
    # A saved grid has no pixels, so its print cannot be read.
    assert [r["words"] for r in auto("g", "--features")] == [
        r["words"] for r in (blank, cat, alone)
    ]


def test_flags_choose_the_model_that_can_obey_them(auto):
    for flags in (["--ask", "Why?"], ["--style", "long"], ["--tiles", 2]):
        assert models(auto("p", *flags)) == [NAME] * 3
    assert models(auto("p", "--top", 2)) == models(auto("p", "-m", QUICK)) == [QUICK] * 3
    assert [entry["name"] for entry in auto("--list-models") if entry["default"]] == ["auto"]


def test_a_run_goes_on_with_the_models_that_began_it(auto, tiny_smolvlm, tiny_siglip):
    run(PROGRAM, "p", "-o", "before.json", "--resume")
    run(PROGRAM, "p", "-o", "pair.json", "--resume", env=tiny_smolvlm.env)
    Path("more").mkdir()
    shutil.copy(tiny_siglip.model, "more/siglip-transformer.cap")
    for output in ("before.json", "pair.json"):
        env = tiny_smolvlm.env | {"CAPTION_MODELS": str(Path("more").absolute())}
        assert "3 already done" in run(PROGRAM, "p", "-o", output, "--resume", env=env).stderr


@needs_tesseract
@pytest.mark.parametrize("is_piped", [False, True])
def test_a_large_photo_is_read_for_the_quick_model_and_again_if_handed_on(auto, is_piped):
    """A question goes straight to the language model, so its photo is read large from the start."""
    for name, flags in (("cat.jpg", ["-m", QUICK]), ("words.png", ["--ask", "Why?"])):
        Image.open(f"p/{name}").resize((3000, 2000)).save("large.jpg")
        source, content = ("-", Path("large.jpg").read_bytes()) if is_piped else ("large.jpg", None)
        auto(source, "--save-features", f"chosen/{name}", input=content)
        auto("large.jpg", "--save-features", f"direct/{name}", *flags)
        (chosen,), (direct,) = (Path(way, name).glob("*.npy") for way in ("chosen", "direct"))
        assert chosen.read_bytes() == direct.read_bytes()
