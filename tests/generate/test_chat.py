"""Conversations, stop texts and limits, through the binding."""

import ctypes
import random

import pytest
from caption import Captioner, CaptionError
from caption._native import library

from tests.helpers import CAT, SAMPLES
from tests.tiny.smolvlm import BLOCKS

pytestmark = pytest.mark.plain_build
COFFEE = SAMPLES / "coffee.jpg"


@pytest.fixture(scope="module")
def engine(tiny_smolvlm):
    return Captioner(tiny_smolvlm.model, 1)


def test_a_first_turn_is_a_question_with_its_context(engine):
    answer = engine.chat("It is a cat.").ask("Why?", CAT, max_tokens=20)
    assert answer == engine.caption(CAT, ask="Why?", context="It is a cat.", max_tokens=20)


def test_every_part_of_a_conversation_bears_on_the_answer(engine):
    def last_answer(context="Be brief.", first="What?", photos=(CAT, COFFEE)):
        chat = engine.chat(context)
        chat.ask(first, *photos, max_tokens=5)
        return tuple(word.probability for word in chat.ask("Why?", max_tokens=5).words)

    changes = [{}, {"context": ""}, {"first": "Who?"}]
    changes += [{"photos": photos} for photos in [(COFFEE, CAT), (CAT,), (COFFEE,), ()]]
    assert len({last_answer(**change) for change in changes}) == len(changes)
    assert last_answer() == last_answer()


def test_a_follow_up_does_not_read_the_earlier_turns_again(engine):
    chat = engine.chat("The cat is red and the dog runs. " * 9)
    first, second = chat.ask("What?", CAT, max_tokens=9), chat.ask("Why?", max_tokens=9)
    assert first.ending.cached_tokens == 0
    assert (
        first.ending.prompt_tokens - 16 < second.ending.cached_tokens < second.ending.prompt_tokens
    )
    assert len(second.words[0].attention) == len(first.words[0].attention) > 1


def test_a_stop_text_ends_the_answer_and_is_never_heard(engine):
    whole = engine.caption(CAT, ask="Why?", max_tokens=60)
    assert (whole.ending.reason, whole.ending.written_tokens) == ("length", 60)
    rng = random.Random(1)
    stops = [whole.text[:2], *(whole.text[at : at + rng.randint(1, 12)] for at in range(0, 120, 5))]
    stopped = 0
    for stop in stops:
        pieces = []
        cut = engine.caption(
            CAT, ask="Why?", max_tokens=60, stop=["§", stop], on_text=pieces.append
        )
        assert "".join(pieces) == cut.text and whole.text.startswith(cut.text)
        if cut.ending.reason == "stop":  # it is not where a space in `stop` stands for a newline
            assert stop not in cut.text and whole.text[len(cut.text) :].lstrip().startswith(
                stop.lstrip()
            )
            stopped += 1
    assert stopped > len(stops) / 2
    assert engine.caption(CAT, ask="Why?", stop=whole.text[0]).text == ""


def test_a_text_that_a_limit_cuts_says_so(engine):
    assert engine.caption(CAT, ask="Why?", max_words=3).ending.reason == "length"
    assert engine.caption(CAT, explain="a dog").ending.reason == "end"
    assert engine.caption(CAT, schema={"const": "abcdefgh"}, max_tokens=3).ending.reason == "length"
    assert engine.caption(CAT, schema={"const": 1}, max_tokens=2).ending.reason == "end"


def test_limits_are_named_and_a_failed_question_is_forgotten(engine, tiny):
    chat = engine.chat()
    with pytest.raises(CaptionError, match="16 pictures"):
        chat.ask("What?", *[CAT] * 17)
    with pytest.raises(CaptionError, match="limit of 4096"):
        chat.ask("x" * 20_000)
    with pytest.raises(CaptionError, match="together with stop"):
        chat.ask("What?", schema={}, stop=".")
    assert chat.ask("Why?", max_tokens=4) == engine.chat().ask("Why?", max_tokens=4)
    with pytest.raises(CaptionError, match="smolvlm"):
        Captioner(tiny.int8).chat().ask("Why?")


def test_a_pacer_stops_the_work_at_whichever_layer_it_likes(tiny_smolvlm):
    engine, asked = Captioner(tiny_smolvlm.model, 2), []
    expected, last = engine.caption(CAT, ask="Why?", max_tokens=3), None

    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_bool, ctypes.c_void_p)
    def pacer(is_language_model, _):
        asked.append(is_language_model)
        return 0 if len(asked) == last else 1 + len(asked) % 2

    library.caption_context_set_pacer(engine._context, pacer, None)
    assert engine.caption(CAT, ask="Why?", max_tokens=3) == expected
    assert all(asked) and len(asked) > 2 * BLOCKS  # the picture, the prompt and a token or more
    for last in range(1, len(asked) + 1):
        asked.clear()
        with pytest.raises(CaptionError, match="pacer"):
            engine.caption(CAT, ask="Why?", max_tokens=3)
        assert len(asked) == last
    assert engine.caption(CAT, ask="Why?", max_tokens=3) == expected
