"""What holds for every rule of attention and every wiring. parity/ checks their arithmetic."""

import itertools
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from tests.helpers import CAT, Command, words_of
from tests.tiny.decoders import RULES, add_lstm, add_transformer
from tests.tiny.encoders import add_cnn, add_vit
from tests.tiny.models import Tiny

DECODERS = {rule: partial(add_lstm, rule=rule) for rule in RULES}
DECODERS["attends-first"] = partial(add_lstm, attends_first=True)
for switches in itertools.product([False, True], repeat=3):
    chosen = dict(zip(("norm_first", "gist", "transform"), switches, strict=True))
    DECODERS["-".join(["transformer", *filter(chosen.get, chosen)])] = partial(
        add_transformer, **chosen
    )


def column(record, field):
    return np.array([word[field] for word in record["words"]])


@pytest.mark.parametrize("add_encoder", [add_cnn, add_vit])
@pytest.mark.parametrize("name", DECODERS)
def test_a_beams_candidates_score_as_each_does_alone(name, add_encoder):
    """So each row's state followed its own words when the beam was reordered."""
    cli = Command(Tiny(Path(), add_encoder, DECODERS[name]).int8)
    candidates = cli.record(CAT, "-b", 4, "--top", 4, "--min-words", 6, "--attention")["candidates"]
    assert len(candidates) > 1
    for candidate in candidates:
        alone = cli.record(CAT, "--explain", " ".join(words_of(candidate)), "--attention")
        assert alone["words"] == candidate["words"]
        assert column(alone, "attention").sum((1, 2)) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("name", [name for name in DECODERS if name != "hard"])
def test_int8_stays_close_to_float(name):
    tiny = Tiny(Path(), add_vit, DECODERS[name])
    flags = (CAT, "--explain", "a red dog runs on the grass")
    exact, rounded = (Command(path).record(*flags) for path in (tiny.float, tiny.int8))
    assert column(rounded, "probability") == pytest.approx(column(exact, "probability"), rel=0.25)


@pytest.mark.parametrize(("rule", "cells"), [("hard", 1), ("none", 49)])
def test_hard_attention_takes_one_cell_and_none_takes_all_alike(rule, cells):
    record = Command(Tiny(Path(), add_vit, DECODERS[rule]).int8).record(CAT, "--attention")
    for attention in column(record, "attention"):
        assert attention[attention > 0] == pytest.approx([1 / cells] * cells, rel=1e-3)
