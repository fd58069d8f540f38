"""The ending by which a language model's sentence may quote a picture's words."""

import re

import pytest
from caption import Captioner

from tests.helpers import Command, add_photos

LEAD = ', with "'
PHOTOS = [f"{index}.png" for index in range(40)]


@pytest.fixture
def plain(tiny_smolvlm):
    add_photos("p", *PHOTOS)
    return Command(tiny_smolvlm.convert("unquoting", quotation=None))


@pytest.fixture
def quoting(tiny_smolvlm):
    def convert(least_in_lead=0, least_quoted=0):
        rule = {"lead": LEAD, "least_in_lead": least_in_lead, "least_quoted": least_quoted}
        return tiny_smolvlm.convert(f"quoting-{least_in_lead}-{least_quoted}", quotation=rule)

    return convert


def test_a_quotation_is_added_whole_or_leaves_no_trace(plain, quoting):
    unquoted = plain.records("p", "--attention")
    quoted = Command(quoting()).records("p", "--attention")
    changed = 0
    for before, after in zip(unquoted, quoted, strict=True):
        if after["caption"] == before["caption"]:
            assert after["words"] == before["words"]
            continue
        changed += 1
        sentence, count = before["caption"].removesuffix("."), len(before["words"])
        assert '"' not in sentence and len(after["words"]) <= 40
        assert re.fullmatch(re.escape(sentence + LEAD) + r'[^"]+"\.?', after["caption"])
        assert after["words"][: count - 1] == before["words"][:-1]
        assert all(sum(map(sum, word["attention"])) > 0.99 for word in after["words"])
    assert 0 < changed < len(PHOTOS)


def test_an_unsure_model_quotes_nothing(plain, quoting):
    unquoted = plain("p").stdout
    assert Command(quoting())("p").stdout != unquoted
    assert Command(quoting(least_in_lead=1))("p").stdout == unquoted
    assert Command(quoting(least_quoted=1))("p").stdout == unquoted


def test_a_text_that_the_caller_steers_gets_no_quotation(plain, quoting):
    eager = Command(quoting())
    for flags in (["--prompt", "A"], ["--ban", "with"], ["--max-words", 39], ["--ask", "Why?"]):
        assert eager("p", *flags).stdout == plain("p", *flags).stdout


@pytest.mark.plain_build
def test_a_listener_hears_nothing_that_is_taken_back(quoting):
    add_photos("p", *PHOTOS)
    engine = Captioner(quoting())
    for name in PHOTOS:
        pieces = []
        result = engine.caption(f"p/{name}", on_text=pieces.append)
        assert "".join(pieces) == result.text
