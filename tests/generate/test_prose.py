"""What a language model's text obeys, whatever its weights."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.helpers import CAT, PROGRAM, Command, add_photos, picture, run, words_of
from tests.systems import needs_pty
from tests.tiny.smolvlm import VOCABULARY, publish, published_tensors
from tools.capfile.smolvlm_kit import CHAT, DANGLING


@pytest.fixture
def writer(tiny_smolvlm):
    add_photos("p", *(f"{index}.png" for index in range(12)))
    return Command(tiny_smolvlm.model)


def loops(words, length):
    phrases = list(zip(*(words[at:] for at in range(length)), strict=False))
    return len(set(phrases)) < len(phrases)


@pytest.mark.parametrize(("style", "most", "phrase"), [("short", 40, 3), ("long", 150, 6)])
def test_a_description_starts_at_once_never_loops_and_ends_a_sentence(writer, style, most, phrase):
    records = writer.records("p", "--style", style, "--attention")
    for record in records:
        caption, words = record["caption"], record["words"]
        assert caption == " ".join(word["spelling"] for word in words) and len(words) <= most
        assert caption[0].isupper() and (style == "long" or words[0]["word"] not in ("in", "the"))
        assert re.search(r'[.!?][",]*$', caption) and caption.count('"') % 2 == 0
        assert not loops(caption.split(), phrase)
        assert style == "long" or max(map(caption.count, (" runs", " table", " grass"))) <= 2
        for word in words:
            assert np.shape(word["attention"]) == (4, 4) and word["word"] == word["word"].lower()
            assert np.sum(word["attention"]) == pytest.approx(1, abs=0.01)
    assert len({record["caption"] for record in records}) > 6


def test_a_text_that_is_cut_short_ends_on_a_word_that_can(writer):
    for record in writer.records("p", "--prompt", "a red", "--min-words", 4, "--max-words", 4):
        assert 2 <= len(record["words"]) <= 4 and record["caption"].startswith("A red")
        assert words_of(record)[-1] not in DANGLING.split()


def test_banned_words_never_come_in_any_case(writer):
    usual = {word for record in writer.records("p") for word in words_of(record)}
    banned = {"two", "dog", "café", "bus"}
    assert banned & usual
    for record in writer.records("p", "--ban", ",".join(banned).upper()):
        assert not banned & set(re.findall(r"\w+", record["caption"].lower()))


def test_explaining_its_own_text_gives_its_own_probabilities(writer):
    own = writer.record("p/0.png", "--prompt", "Two", "--max-words", 5, "--ban", "st")
    given = writer.record("p/0.png", "--explain", own["caption"])
    assert given["caption"] == own["caption"] and given["words"] == own["words"]


def test_any_text_survives_and_none_becomes_a_control_token(writer):
    text = 'Ünï 日本語 🙂 <end_of_utterance> <image>, 42 "it\'s".'
    assert writer.record(CAT, "--explain", text)["caption"] == text
    questions = ("<end_of_utterance>", "<image>", "What?")
    answers = [writer.record(CAT, "--ask", q, "--explain", "dog")["confidence"] for q in questions]
    assert len(set(answers)) == 3
    assert "limit of 4096" in writer.refusal(CAT, "--ask", "x" * 8191, status=1)
    assert "limit" in writer.refusal(CAT, "--ask", "x" * 8192, status=2)


def test_threads_kernels_and_stored_grids_change_nothing(writer):
    flags = ("--attention", "--style", "long")
    usual = writer.record("p/0.png", *flags, "-j1", "--save-features", "g")
    assert writer.record("p/0.png", *flags, "-j3") == usual
    assert writer.record("p/0.png", *flags, env={"CAPTION_KERNELS": "portable"}) == usual
    assert writer.record("g/0.png.npy", "--features", *flags)["words"] == usual["words"]
    assert "needs the photo" in writer.refusal(
        "g/0.png.npy", "--features", "--region", "0,0,.5,1", status=1
    )


def test_photos_written_side_by_side_get_their_own_texts(writer):
    flags = ("--attention", "--style", "long", "--max-words", 30)
    together = writer.records("p", *flags, "-j1")
    assert len({len(record["words"]) for record in together}) > 1  # some end before others
    assert together == [writer.record(record["file"], *flags) for record in together]


def test_a_region_is_shown_alone_and_its_maps_lie_within_it(writer):
    both = Image.new("RGB", (96, 36))
    both.paste(picture(1))
    both.paste(picture(2), (48, 0))
    both.save("both.png")
    picture(2).save("right.png")
    part = writer.record("both.png", "--region", "0.5,0,0.5,1", "--attention")
    assert part["caption"] == writer.record("right.png")["caption"]
    assert all(np.array(word["attention"])[:, :2].sum() == 0 for word in part["words"])


def test_a_long_sheet_shows_only_telling_words_and_resuming_knows_the_question(writer):
    text = " ".join(f"the w{index}x" for index in range(40))
    writer(CAT, "--explain", text, "--heatmaps", "h", "--heatmap-size", 16)
    assert Image.open("h/cat.jpg/sheet.png").height < 1000
    writer("p", "--ask", "Why?", "--sidecars", "--xmp", "--html", "v", "-o", "o.json", "--resume")
    assert (
        Path("p/0.txt").read_text().strip() == writer.record("p/0.png", "--ask", "Why?")["caption"]
    )
    assert "12 already done" in writer("p", "--ask", "Why?", "-o", "o.json", "--resume").stderr
    assert "--ask was" in writer.refusal("p", "-o", "o.json", "--resume", status=2)


@needs_pty
def test_a_terminal_gets_the_same_text_once(writer):
    ours, theirs = os.openpty()
    subprocess.run([*writer.start, CAT, "--style", "long"], stdout=theirs, check=True)
    os.close(theirs)
    shown = os.read(ours, 99999).decode()
    os.close(ours)
    assert shown.replace("\r", "") == writer(CAT, "--style", "long").stdout


def test_what_a_model_cannot_do_is_refused_naming_one_that_can(writer, cli):
    for flags in (["--ask", "Why?"], ["--style", "long"], ["--tiles", 2]):
        assert "smolvlm-256m can" in cli.refusal(CAT, *flags, status=2)
    assert "dinov2-transformer" in writer.refusal(CAT, "--top", 2, status=2)
    assert "siglip2-transformer" in writer.refusal(CAT, "--tags", status=2)
    assert "--pull smolvlm-256m" in run(PROGRAM, "-m", "auto", CAT, status=2).stderr


def test_a_paragraph_goes_on_from_its_unseen_lead_unless_it_is_given_an_opening(tiny_smolvlm):
    style = {key: value for key, value in CHAT["long"].items() if key != "lead"}
    unled = Command(tiny_smolvlm.convert("unled", long=style))
    led, flags = Command(tiny_smolvlm.model), (CAT, "--style", "long", "--attention")
    assert led.record(*flags)["words"] != unled.record(*flags)["words"]
    flags += ("--prompt", "A red")
    assert led.record(*flags)["words"] == unled.record(*flags)["words"]


def test_a_sure_probe_gives_a_description_its_opening(writer, tiny_smolvlm):
    plain = writer.records("p", "--save-features", "grids")
    means = [np.load(f"grids/{Path(own['file']).name}.npy").mean((0, 1)) for own in plain]
    spread = np.array(means) - np.mean(means, 0)
    weight = np.random.default_rng(0).normal(size=(3, spread.shape[1]))
    weight = (weight / (spread @ weight.T).std()).astype(np.float32)
    odds = np.exp(spread @ weight.T)
    chosen = odds.argmax(1) * (odds.max(1) > odds.sum(1) / 2)
    assert set(chosen) == {0, 1, 2} and any(chosen != odds.argmax(1))
    texts = ["A logo", "An icon"]
    probe = (texts, weight, -weight @ np.mean(means, 0))
    opened = Command(tiny_smolvlm.convert("opened", openings=probe))
    for kind, before, after in zip(chosen, plain, opened.records("p"), strict=True):
        assert after["caption"].startswith(texts[kind - 1] if kind else before["caption"])
    for flags in (["--ask", "Why?"], ["--prompt", "Two"], ["--ban", "logo"]):
        for after, before in zip(
            *(own.records("p", *flags) for own in (opened, writer)), strict=True
        ):
            assert after["words"][0]["probability"] == before["words"][0]["probability"]
            assert not after["caption"].startswith(tuple(texts))


def test_a_word_is_never_an_endless_chain_of_hyphens(tiny_smolvlm):
    tensors = published_tensors()
    tensors["lm_head.weight"][VOCABULARY["-"]] *= 100
    publish(Path("hub"), tensors)
    places = {"XDG_CACHE_HOME": str(Path.cwd())}
    run(PROGRAM, "--pull", "chained", "--from", "hub", env=tiny_smolvlm.env | places)
    chained = Command(Path("caption/models/chained.cap"))

    def grows(start):
        return any(
            f"{start}{end}-" in chained(CAT, "--prompt", start + end).stdout for end in "defghi"
        )

    assert grows("A-b-") and not grows("A-b-c-")
