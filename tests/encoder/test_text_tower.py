"""SigLIP 2's text tower: its conversion, its tokens, and the appendix that holds it."""

import copy
import struct
from pathlib import Path

import numpy as np
import pytest
from caption import Captioner

from tests.helpers import CAT, Command
from tests.tiny import siglip2
from tests.tiny.siglip import WIDTH
from tests.tiny.siglip2 import POSITIONS, VOCABULARY, TinySiglip2, embed, rows_of
from tools.capfile.model_file import PAGE, PREAMBLE, ModelFile

TEXTS = ["a dog runs", "the cat", "", "\u043a\u043e\u0442 " * 100]
WORDS = "text_model.embeddings.token_embedding.weight"


@pytest.fixture(scope="module")
def pulled(tmp_path_factory):
    return TinySiglip2(tmp_path_factory.mktemp("siglip2"))


def spellings(model, text):
    (tokens,) = rows_of(embed(model, [text], "tokens"))
    assert len(tokens) == POSITIONS
    return [list(VOCABULARY)[int(token)] for token in tokens if token != VOCABULARY["<pad>"]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ""),
        ("The dogs.", "the \u2581dogs ."),
        ("\ufeff A\t\u00a0CAFE\u0301\r\n", "a \u2581caf\u00e9"),
        ("\u041a\u041e\u0422 \u72ac", "\u043a\u043e\u0442 \u2581 <0xE7> <0x8A> <0xAC>"),
        ("a<b>>a<b>", "a <b>> a <b>"),
        ("<eos>", "< e o s >"),
        pytest.param("a " * 1_000_000, "a" + " \u2581a" * 62, id="long"),
    ],
)
def test_text_is_tidied_cut_to_fit_and_ended(pulled, text, expected):
    assert spellings(pulled.model, text) == [*expected.split(), "<eos>"]


def test_text_that_is_not_utf8_is_refused(pulled):
    assert embed(pulled.model, ["caf\udce9"], status=1).stderr == "the text is not UTF-8"


def test_vectors_have_length_one_and_give_the_models_logit(pulled):
    rows = rows_of(embed(pulled.model, TEXTS))
    logits, vectors = rows[:, 0], rows[:, 1:]
    cosines = vectors @ vectors[0]
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1) and cosines[1:].max() < 0.9999
    assert np.allclose(logits, cosines * siglip2.LOGIT_SCALE + siglip2.LOGIT_BIAS, atol=1e-3)


def test_a_vector_is_the_same_whatever_the_kernels_threads_and_earlier_texts(pulled):
    expected = rows_of(embed(pulled.model, TEXTS))[:, 1:]
    for threads, env in ((3, {}), (2, {"CAPTION_KERNELS": "portable"})):
        found = rows_of(embed(pulled.model, TEXTS[::-1], threads, env=env))[::-1, 1:]
        assert np.array_equal(found, expected)


def test_word_vectors_are_rounded_to_the_nearest_byte(pulled):
    file, wanted = ModelFile.read(pulled.model), siglip2.published_tensors()[WORDS]
    steps = file.array("text.words.scale")[:, None]
    assert np.allclose(steps[:, 0], np.abs(wanted).max(1) / 127)
    assert np.abs(file.array("text.words.weight") - 128 - wanted / steps).max() < 0.501


def test_only_a_model_with_an_appendix_has_the_new_version(pulled, tiny_siglip):
    versions = [PREAMBLE.unpack_from(own.model.read_bytes())[1] for own in (tiny_siglip, pulled)]
    assert versions == [1, 2]
    ModelFile.read(pulled.model).write(Path("again.cap"))
    assert embed("again.cap", TEXTS).stdout == embed(pulled.model, TEXTS).stdout


def damage(model, tensor, at, target):
    content = bytearray(model.read_bytes())
    start = PREAMBLE.unpack_from(content)[3]
    content[start + ModelFile.read(model).header["tensors"][tensor]["offset"] + at] ^= 1
    Path(target).write_bytes(content)


@pytest.mark.parametrize("tensor", ["text.tokenizer.merges", "text.blocks.1.narrow.weight"])
def test_damage_to_the_tower_is_found_when_it_is_used(pulled, tensor):
    damage(pulled.model, tensor, 5, "bad.cap")
    assert "corrupt" in embed("bad.cap", TEXTS, status=1).stderr
    assert "corrupt" in Command("bad.cap")(CAT, status=1).stderr  # since its caption is checked
    assert Captioner("bad.cap").encode(CAT).data == Captioner(pulled.model).encode(CAT).data


def test_only_the_words_of_a_text_are_read(pulled):
    damage(pulled.model, "text.words.weight", VOCABULARY["<0x7A>"] * WIDTH, "bad.cap")
    assert VOCABULARY["<0x7A>"] * WIDTH > PAGE  # so it shares none with the padding
    assert embed("bad.cap", TEXTS).stdout == embed(pulled.model, TEXTS).stdout
    assert "corrupt" in embed("bad.cap", ["z"], status=1).stderr


def test_pulling_again_mends_the_appendix(tmp_path):
    own = TinySiglip2(tmp_path)
    whole = own.model.read_bytes()
    damage(own.model, "text.words.weight", 0, own.model)
    own.pull()
    assert own.model.read_bytes() == whole


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda whole, front: whole[:-1], "truncated"),
        (lambda whole, front: whole[:-PAGE], "truncated"),
        (lambda whole, front: whole[:front], "truncated"),
        (lambda whole, front: whole[: front - 1], "truncated"),
        (lambda whole, front: whole + bytes(PAGE), "corrupt"),
        (lambda whole, front: whole[: front - 8] + bytes(8) + whole[front:], "corrupt"),
        (lambda whole, front: whole[:8] + struct.pack("<I", 1) + whole[12:], "corrupt"),
        (lambda whole, front: whole[:16] + bytes(8) + whole[24:], "corrupt"),
    ],
)
def test_a_file_of_the_wrong_length_is_refused_at_once(pulled, change, cause):
    whole = pulled.model.read_bytes()
    Path("bad.cap").write_bytes(change(whole, PREAMBLE.unpack_from(whole)[3]))
    assert cause in Command("bad.cap").refusal(CAT, status=2)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda h: h["text"].update(positions=65), "text.positions must be 65 rows"),
        (lambda h: h["text"].update(width=16), "as wide as the encoder"),
        (lambda h: h["text"].update(pad=-1), "pad must be"),
        (lambda h: h["text"].update(whole_tokens={"dog": 10**6}), "gives token 1000000"),
        (lambda h: h["text"].update(whole_tokens=[3]), "a whole token must be text"),
        (lambda h: h["tensors"]["text.words.weight"].pop("appendix"), "in the appendix"),
        (lambda h: h["tensors"]["text.head.bias"].update(offset=1 << 30), "runs past the end"),
    ],
)
def test_a_wrong_tower_is_named(pulled, edit, cause):
    file = ModelFile.read(pulled.model)
    edit(file.header)
    file.write(Path("bad.cap"))
    assert cause in embed("bad.cap", TEXTS, status=1).stderr


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda tensors, _: tensors.pop("logit_bias"), "no float tensor logit_bias"),
        (lambda tensors, _: tensors.update({WORDS: tensors[WORDS][1:]}), "does not have"),
        (lambda tensors, _: tensors[WORDS][-1].fill(np.nan), "NaN or infinity"),
        (lambda _, tokenizer: tokenizer.pop("normalizer"), "not Gemma's kind"),
        (lambda _, tokenizer: tokenizer["model"]["vocab"].pop("<0xFF>"), "the byte 255"),
        (lambda _, tokenizer: tokenizer["added_tokens"].pop(0), "lacks <eos> or <pad>"),
    ],
)
def test_files_that_do_not_suit_their_kit_are_refused(tmp_path, edit, cause):
    tensors, tokenizer = siglip2.published_tensors(), copy.deepcopy(siglip2.TOKENIZER)
    edit(tensors, tokenizer)
    refused = TinySiglip2(tmp_path, tensors, tokenizer, status=1)
    assert cause in refused.messages and not refused.model.exists()
