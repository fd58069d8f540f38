"""Python's own ways to hold pictures, batches, and what a result shows of itself."""

import base64
import io
import itertools
import pickle
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from caption import Captioner, CaptionError, Image, pull
from PIL import Image as Pillow

from tests.helpers import CAT, DEFAULT, PROGRAM, SAMPLES, picture, run
from tests.tiny.smolvlm import NAME

pytestmark = pytest.mark.plain_build


def test_pillow_numpy_and_open_files_give_the_files_caption(tiny):
    engine, photo = Captioner(tiny.int8), picture(1)
    photo.save("photo.png")
    expected, array = engine.caption("photo.png"), np.asarray(photo)
    with open("photo.png", "rb") as file:
        sources = [
            file,
            photo,
            Pillow.open("photo.png"),
            array,
            array / 255,
            array * np.uint16(257),
        ]
        sources += [np.asfortranarray(array), io.BytesIO(Path("photo.png").read_bytes())]
        assert [engine.caption(source) for source in sources] == [expected] * len(sources)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGBA", "CMYK", "I;16"])
def test_each_mode_and_an_orientation_are_read_as_in_a_file(mode):
    photo, exif = picture(2).convert("L" if mode == "I;16" else mode), Pillow.Exif()
    if mode == "I;16":
        photo = Pillow.fromarray(np.asarray(photo) * np.uint16(257))
    if mode.endswith("A"):
        photo.putalpha(picture(3).convert("L"))
    exif[0x0112] = 6
    name = "photo.tiff" if mode == "CMYK" else "photo.png"
    photo.save(name, exif=exif, compression="tiff_lzw")
    loaded = Pillow.open(name)
    loaded.load()
    assert Image.open(loaded).width == 36 and Image.open(loaded).pixels == Image.open(name).pixels


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((3, 9, 9), "u1"), "channels first"),
        (np.zeros((2, 9, 9, 3), "u1"), "caption_many"),
        (np.zeros((9, 9, 3), "i8"), "white"),
        (np.full((9, 9, 3), 200.0), "0 to 1"),
    ],
)
def test_an_ambiguous_array_is_refused_with_its_cause(array, cause):
    with pytest.raises(ValueError, match=cause):
        Image.open(array)


def test_a_batch_is_lazy_ordered_and_outlives_a_bad_photo(tiny):
    engine, photos = Captioner(tiny.int8, threads=3), sorted(SAMPLES.glob("*.jpg"))
    bad, *good = engine.caption_many(["missing.jpg", *photos], prompt="a")
    assert good == [engine.caption(photo, prompt="a") for photo in photos]
    assert isinstance(bad, CaptionError)
    drawn = itertools.count()
    endless = engine.caption_many(CAT for _ in drawn)
    assert next(endless) == engine.caption(CAT) and next(drawn) < 20


def test_a_result_is_short_in_text_and_shows_its_maps_in_a_notebook():
    result = Captioner(DEFAULT).caption(CAT, explain="a cat <script>")
    assert len(repr(result)) < 200 and pickle.loads(pickle.dumps(result)) == result
    page = result._repr_html_()
    pictures = [base64.b64decode(text) for text in re.findall('base64,(.*?)"', page)]
    pixels = {Pillow.open(io.BytesIO(png)).tobytes() for png in pictures}
    assert len(pixels) == 1 + sum(word.keyword for word in result.words) > 1
    assert "<script" not in page


def test_runners_up_have_the_probability_that_explain_gives_them():
    engine = Captioner(DEFAULT)
    first, second, *_ = engine.caption(CAT, ban=["kitten"]).words
    assert second.runners_up and "kitten" not in [other.text for other in second.runners_up]
    for other in second.runners_up:
        explained = engine.caption(CAT, explain=f"{first.text} {other.text}").words[1]
        assert explained.probability == pytest.approx(other.probability, rel=1e-4)


def test_pull_installs_a_model(tiny_smolvlm, monkeypatch, tmp_path):
    monkeypatch.setenv("CAPTION_MODELS", tiny_smolvlm.env["CAPTION_MODELS"])
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    stages = set()
    pull(NAME, tiny_smolvlm.published, on_progress=lambda now: stages.add(now.stage))
    assert Captioner(NAME).caption(CAT) == Captioner(tiny_smolvlm.model).caption(CAT)
    assert "converting" in stages
    with pytest.raises(CaptionError, match="no-such-model"):
        pull("no-such-model")


def test_the_module_runs_the_command():
    home = Path(sys.modules["caption"].__file__).parent.parent
    module = run(sys.executable, "-m", "caption", CAT, env={"PYTHONPATH": str(home)})
    assert module.stdout == run(PROGRAM, CAT).stdout
