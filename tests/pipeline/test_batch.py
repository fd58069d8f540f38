"""Every front end takes the one way through the library."""

from pathlib import Path

import pytest
from caption import Captioner
from PIL import Image, ImageDraw, ImageFont

from tests.helpers import BUILD, CAT, ROOT, Command, run
from tests.serve.serving import Server
from tests.systems import needs_tesseract
from tests.tiny.smolvlm import NAME

QUICK = "dinov2-transformer"


@pytest.fixture
def photos():
    page = Image.new("RGB", (300, 200), "white")
    ImageDraw.Draw(page).text((9, 9), "Summer sale\nends today", "navy", ImageFont.load_default(44))
    page.save("words.png")
    return [CAT, Path("words.png")]


@needs_tesseract
def test_a_mixed_batch_gives_what_each_job_gives_alone_or_in_two_steps(photos, tiny_smolvlm):
    env = tiny_smolvlm.env | {"CAPTION_MODELS": str(ROOT / "models")}
    writers = run(BUILD / "tests/pipeline/check_batch", *photos, env=env).stdout.split()
    assert writers[:8] == [QUICK, NAME, QUICK, NAME, QUICK, QUICK, NAME, NAME]


@pytest.mark.plain_build
def test_the_command_the_server_and_python_agree(photos, tiny_smolvlm, monkeypatch):
    for name, value in tiny_smolvlm.env.items():
        monkeypatch.setenv(name, value)
    records = Command("auto").records(*photos, "--max-words", 6, "--ban", "cat", "--tags")
    assert [record["model"] for record in records] == [QUICK, NAME]
    with Server("-j", 1, env=tiny_smolvlm.env) as server:
        path = "/caption?max-words=6&ban=cat&tags"
        served = [server.json(path, photo.read_bytes()) for photo in photos]
    assert served == [record | {"file": "-"} for record in records]
    results = Captioner(threads=1).caption_many(photos, max_words=6, ban=["cat"])
    for result, record in zip(results, records, strict=True):
        assert (result.text, result.model) == (record["caption"], record["model"])
        assert result.confidence == pytest.approx(record["confidence"], rel=1e-3)
