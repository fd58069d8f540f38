import json
import random
import re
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


@pytest.mark.parametrize(
    ("english", "kept", "german"),
    [
        ("A cup of espresso.", "espresso", "Eine Tasse espresso."),
        ("A man named Barack Obama runs.", "Barack Obama", "Mann namens Barack Obama "),
        ("A player with the number 347 runs.", "347", "Nummer 347 "),
        ('A sign that says "Bridge Closed" on a road.', "Bridge Closed", "„Bridge Closed“"),
        ("A red book, \u2018Don\u2019t Look\u2019.", "Don\u2019t Look", "„Don\u2019t Look“"),
        ("A child stands on jagged rocks.", "jagged", "jagged Felsen"),
        ("A man holds a sign with 東京 on it.", "東京", " 東京"),
        ("“Hello, world!”", "Hello world", "„Hello, world!“\n"),
    ],
)
def test_quotations_and_unknown_words_are_kept_and_marked(english, kept, german):
    done = run(TRANSLATE, english)
    assert german in done.stdout and done.stderr.endswith(f"line 1: left untranslated: {kept}\n")
    record = translation_of(english)
    assert [word["word"] for word in record["words"] if "unknown" in word] == kept.split()
    assert record["warning"] == f"left untranslated: {kept}"


@pytest.mark.parametrize("english", ['A 12" pizza and a 14" pizza.', "A dog's and the cats' food."])
def test_inches_and_apostrophes_open_no_quotation(english):
    assert "warning" not in translation_of(english)


def test_no_passage_is_lost_or_doubled_and_no_stand_in_shows():
    rng, lines, passages = random.Random(0), [], []
    for _ in range(40):
        words = rng.choices(
            "a the man dog red with on and sits street".split(), k=rng.randrange(25)
        )
        own = [
            f"Stop, No. {n}x" if rng.random() < 0.5 else f"猫{n}x"
            for n in range(rng.randint(1, 11))
        ]
        for text in own:
            words.insert(rng.randint(0, len(words)), f'"{text}"' if " " in text else text)
        lines.append(" ".join(words))
        passages.append([f"„{text}“" if " " in text else text for text in own])
    records = json.loads(run(TRANSLATE, "--json", input="\n".join(lines).encode()).stdout)
    for record, own in zip(records, passages, strict=True):
        assert [record["translation"].count(text) for text in own] == [1] * len(own)
        assert not re.search("laptop|zebra|taxi|hotel|pizza|hammer", record["translation"].lower())
        for word in record["words"]:
            (shares,) = word["attention"]
            assert len(shares) == len(record["source_words"])
            assert sum(shares) == pytest.approx(1, abs=0.01)
            if "unknown" in word:
                assert record["source_words"][np.argmax(shares)] == word["word"].lower()


def test_a_german_caption_marks_a_kept_word_and_keeps_its_map():
    flags = (CAT, "--attention", "--explain", "a cat with espresso")
    english = Command(DEFAULT).record(*flags)["words"][-1]
    german = Command(DEFAULT).record(*flags, "--language", "de")["words"]
    (kept,) = (word for word in german if "unknown" in word)
    assert (kept["word"], kept["attention"]) == ("espresso", english["attention"])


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


def test_a_german_caption_warns_of_what_is_left_untranslated():
    captioner, warning = Command(DEFAULT), "left untranslated: espresso"
    flags = (CAT, "--explain", "a cat with espresso")
    assert captioner.record(*flags, "--language", "de")["warning"] == warning
    assert captioner(*flags, "--language", "de").stderr.endswith(f"{CAT.as_posix()}: {warning}\n")
    assert "warning" not in captioner.record(*flags)
    assert "warning" not in captioner.record(CAT, "--explain", "a cat", "--language", "de")
