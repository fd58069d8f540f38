from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from tests.helpers import BUILD, CAT, Command, run, save_grids, words_of
from tests.tiny.decoders import VOCABULARY
from tools.capfile.model_file import ModelFile
from tools.data.vocabulary import split_words


@pytest.mark.parametrize(("shortest", "longest"), [(1, 1), (1, 4), (9, 12), (40, 40)])
def test_even_a_random_model_writes_sentences(cli, shortest, longest):
    rng = np.random.default_rng(0)
    save_grids(rng.normal(size=(30, 14, 14, 64)) + rng.normal(size=(30, 1, 1, 64)))
    limits = ("--min-words", shortest, "--max-words", longest)
    for record in cli.records("--features", ".", *limits, "--ban", "Dog, cat", "--ban", "bus"):
        words = words_of(record)
        triples = list(zip(words, words[1:], words[2:], strict=False))
        assert record["caption"] == " ".join(words).capitalize() + "."
        assert shortest <= len(words) <= longest
        assert words[-1] not in {"a", "on", "the", "with", "and", "two"}
        assert not {"dog", "cat", "bus"} & set(words) and "<" not in record["caption"]
        assert all(a != b for a, b in pairwise(words)) and len(set(triples)) == len(triples)


def test_a_model_that_never_ends_gives_its_best_unfinished_caption(tiny):
    file = ModelFile.read(tiny.float)
    offset = file.header["tensors"]["output.bias"]["offset"]
    file.data[offset : offset + 4] = np.float32(-1000).tobytes()
    file.write(Path("endless.cap"))
    assert len(Command("endless.cap").record(CAT)["words"]) == 20


def test_banning_every_word_is_an_error(cli):
    assert "no sentence fits" in cli.refusal(CAT, "--ban", ",".join(VOCABULARY.words), status=1)


def test_a_prompt_starts_the_caption(cli):
    assert cli(CAT, "--prompt", "Über  the").stdout.startswith("Über the ")
    assert len(cli.record(CAT, "--prompt", "a dog " * 15 + "a")["words"]) > 31


def test_explaining_a_caption_repeats_its_numbers(cli):
    found = cli.record(CAT, "--attention")
    assert cli.record(CAT, "--attention", "--explain", found["caption"]) == found


def test_explain_names_unknown_words_and_splits_as_training_does(cli):
    text = "A RED zeppelin, don\u2019t-- 'cafe\u0301' t-shirt_on a"
    done = cli(CAT, "--explain", text)
    assert done.stderr.count("\n") == 1 and '"zeppelin" is outside' in done.stderr
    assert [line.split("\t")[0] for line in done.stdout.splitlines()[1:]] == split_words(text)
    record = cli.record(CAT, "--explain", text)
    assert [word["word"] for word in record["words"] if word.get("unknown")] == ["zeppelin"]


def test_a_region_masks_attention(cli):
    for word in cli.record(CAT, "--region", "0.5,0,0.5,0.25", "--attention")["words"]:
        attention = np.array(word["attention"])
        assert attention[:4, 7:].sum() == pytest.approx(1, abs=1e-3)
        assert not attention[4:].any() and not attention[:, :7].any()
    assert cli.record(CAT, "--region", "0,0,1,1") == cli.record(CAT)


def test_the_batch_call_and_the_library_refusals(tiny):
    assert run(BUILD / "tests/search/check_api", tiny.int8, CAT).stderr == ""
