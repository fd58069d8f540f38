from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sacrebleu import corpus_bleu

from tests.helpers import (
    CAT,
    DEFAULT,
    ROOT,
    SHARED,
    TRANSLATE,
    Command,
    needs_shared,
    run,
    translation_of,
)
from tests.tiny.models import translator


def test_the_shipped_model_translates_and_draws_its_alignment():
    assert run(TRANSLATE, "Two", "men", "are", "sleeping.").stdout == "Zwei Männer schlafen.\n"
    record = translation_of("Two men are sleeping.", "--alignment", "out/men.png")
    picture = np.array(Image.open("out/men.png").convert("L"))
    weights = np.array([word["attention"][0] for word in record["words"]])
    cells = picture[44 + 18 :: 36, 190 + 42 :: 84][:3, :4]
    assert weights[1].argmax() == 1 and (cells.argmax(1) == weights.argmax(1)).all()


def test_umlauts_are_drawn_with_their_dots():
    labels = []
    for word in ("Manner", "Männer", "M\u4e00nner"):  # the last has no glyph
        translator([word]).write(Path("tiny.cap"))
        run(TRANSLATE, "-m", "tiny.cap", "man", "--alignment", "word.png")
        labels.append(np.array(Image.open("word.png").convert("L"))[44:80, :190] < 128)
    plain, dotted, missing = labels
    assert (dotted >= plain).all() and 0 < (dotted > plain).sum() < 15 < (missing != plain).sum()


def test_each_line_gives_a_line():
    clean = run(TRANSLATE, input=b"A dog.\n\nTwo cats.\n").stdout
    assert clean.splitlines()[1] == "" and len(clean.splitlines()) == 3
    for saved in (b"\xef\xbb\xbfA dog.\r\n\r\nTwo cats.", b"A dog.\r \rTwo  cats. \r"):
        assert run(TRANSLATE, input=saved).stdout == clean
    lines = [b"caf\xe9", b"dog " * 101, b"x" * 70000, b"?", b"A dog."]
    done = run(TRANSLATE, "--heatmaps", "maps", input=b"\n".join(lines), status=1)
    assert done.stdout == "\n" * 4 + clean.splitlines(True)[0]
    causes = ("not UTF-8", "100 words", "65536 bytes", "no words")
    assert all(c in line for c, line in zip(causes, done.stderr.splitlines(), strict=True))
    assert [path.name for path in Path("maps").iterdir()] == ["5.png"]
    assert "UTF-16" in run(TRANSLATE, input="A dog.".encode("utf-16"), status=1).stderr


def test_models_of_the_other_kind_are_refused(cli):
    assert "cannot translate" in run(TRANSLATE, "-m", DEFAULT, "A dog.", status=2).stderr
    assert "cannot caption" in Command("en-de").refusal(CAT, status=2)
    assert "needs the model en-fr" in cli.refusal(CAT, "--language", "fr", status=2)


def test_a_german_caption_looks_where_its_english_words_did():
    cli = Command(DEFAULT)
    english = cli.record(CAT, "--attention", "--top", 2)
    german = cli.record(CAT, "--attention", "--top", 2, "--language", "de", "--heatmaps", "maps")
    translation = translation_of(english["caption"])
    assert german["caption"] == translation["translation"] and german["language"] == "de"
    assert len(german["candidates"]) == 2 and list(Path("maps/cat.jpg").glob("*-Katze.png"))
    maps = np.array([word["attention"] for word in english["words"]])
    for word, aligned in zip(german["words"], translation["words"], strict=True):
        expected = np.tensordot(aligned["attention"][0], maps, 1)
        assert np.allclose(word["attention"], expected, rtol=0.01, atol=1e-6)
    assert cli.record(CAT, "--language", "en") == cli.record(CAT)
    assert cli.record(CAT, "--attention", "--language", "de")["words"] == german["words"]
    cli(CAT, "--language", "de", "--html", "page")
    (detail,) = Path("page/thumbnails").glob("*.js")
    assert german["candidates"][1]["caption"] in detail.read_text()


def test_a_resumed_run_keeps_its_language(cli):
    cli(CAT, "-o", "out.json", "--language", "de")
    assert "cannot resume" in cli.refusal(CAT, "-o", "out.json", "--resume", status=2)


@needs_shared
@pytest.mark.plain_build
def test_the_shipped_model_is_small_and_good():
    english, german = (SHARED / f"corpus/multi30k/val.{code}" for code in ("en", "de"))
    translations = run(TRANSLATE, input=english.read_bytes()).stdout.splitlines()
    assert corpus_bleu(translations, [german.read_text().splitlines()], lowercase=True).score > 36
    assert (ROOT / "models/en-de.cap").stat().st_size < 15e6
