"""A quotation needs evidence: typed descriptions, and a tiny model, against known print."""

import os
import random
import re
from pathlib import Path

import numpy as np
import pytest

from tests.helpers import BUILD, Command, run
from tests.printing import NOTICE, printed
from tests.systems import needs_loader, needs_tesseract
from tests.tiny.siglip import WIDTH

pytestmark = needs_tesseract
CHART, POSTER, PHOTO = "A chart", "A poster", ""
TITLE = "Rainfall by season"
REPORT = [(TITLE, 48), *((line, 22) for line in NOTICE)]


def checked(lines, kind, *texts, context=()):
    """What becomes of descriptions of a picture of these lines. A word after "?" is unsure."""
    printed(lines)[0].save("print.png")
    given = "\n".join(texts).encode()
    done = run(BUILD / "tests/check/quote", "print.png", kind, *context, input=given)
    return done.stdout.splitlines()


def check_cases(lines, kind, cases):
    """A text that maps to None stays as it is."""
    expected = [left or text.replace("?", "") for text, left in cases.items()]
    assert checked(lines, kind, *cases) == expected


def test_a_chart_with_no_print_is_described_without_quoting():
    cases = {
        "A bar chart titled 'The 5 Best Books to Read in 2017'.": "A bar chart.",
        'A blue chart with the title "Sales" at the top.': "A blue chart.",
        "A blue chart that says hello world.": "A blue chart.",
        'A chart that says "Sales" hangs on a white wall.': "A chart hangs on a white wall.",
        'A chart with bars. It reads "Sales". The bars are blue.': (
            "A chart with bars. The bars are blue."
        ),
        "A blue chart with the following parts: ?Sales, ?Costs.": "A blue chart.",
        "A chart of the teachers' pay.": None,
        'A red "Sales" chart on a wall.': "A red chart on a wall.",
        "An ?Excel chart with a ?Google icon.": "A chart with an icon.",
        '"Sales" is written there.': "A picture.",
    }
    check_cases([], CHART, cases)


def test_in_print_a_quotation_is_confirmed_mended_or_cut():
    cases = {
        'A page that says "The pool ?closes early".': None,
        'A page that says "The pool closed early".': 'A page that says "The pool closes early".',
        'A white page that says "The gym opens late".': "A white page.",
        "A white page about ?Berlin.": "A white page.",
        "A white page about ?Friday.": None,
    }
    lines = [*NOTICE, "Please leave the water", "as you hear a bell go"]  # too long for a headline
    check_cases(lines, "A page", cases)


def test_a_sign_in_a_photo_is_quoted_if_the_model_is_sure():
    cases = {
        'A red sign that says "Stop".': None,
        'A red sign that says ?"Stop".': "A red sign.",
        'A red logo with the letter "R".': "A red logo.",
        "A street in ?Paris.": None,
    }
    check_cases([], PHOTO, cases)


def test_what_the_caller_said_is_evidence():
    text = 'A chart titled "Sales".'
    assert checked([], CHART, text, context=["Our sales, by month."]) == [text]
    assert checked([], CHART, text, context=["Our costs, by month."]) == ["A chart."]


def test_a_headline_takes_the_place_of_an_invented_one():
    texts = ['A chart titled "Best Books of 2017".', "A chart."]
    assert checked(REPORT, CHART, *texts) == [f'A chart titled "{TITLE}".'] * 2
    assert checked(REPORT, POSTER, "A white poster.") == [
        f'A white poster with the text "{TITLE}".'
    ]


def test_a_title_that_is_wrapped_at_a_hyphen_is_whole_again():
    lines = [("Rainfall in North-", 44), ("West England", 44), *REPORT[1:]]
    assert checked(lines, CHART, "A chart.") == ['A chart titled "Rainfall in North-West England".']


def test_a_quotation_never_takes_a_text_past_the_limit_of_words():
    long = "A poster. " + "It is white. " * 32 + "It is."
    assert checked(REPORT, POSTER, long) == [long]


def test_whatever_is_written_of_print_only_printed_words_stay_in_quotation_marks():
    draw, real = random.Random(0), " ".join(NOTICE).split()
    leads = ["that says", "with the text", "titled", "and", "on a wall. It reads", "showing"]

    def quotation():
        first = draw.randrange(len(real))
        words = real[first : first + draw.randint(1, 5)]
        if draw.random() < 0.5:
            words[draw.randrange(len(words))] = draw.choice(["zebra", "2017", "pools", "Café"])
        return f'{draw.choice(leads)} "{" ".join(words)}"'

    texts = [
        f"A white page {' '.join(quotation() for _ in range(draw.randint(1, 4)))}."
        for _ in range(300)
    ]
    left = checked(NOTICE, "A page", *texts)
    quotations = re.findall(r'"([^"]*)"', "\n".join(left))
    assert len(left) == 300 and len(quotations) > 150
    assert all(f" {own} " in f" {' '.join(real)} " for own in quotations)
    assert [
        text for text in left if not re.fullmatch(r'A white page[^"]*("[^"]+"[^"]*)*\.', text)
    ] == []


@pytest.fixture(scope="module")
def charts(tiny_smolvlm):
    """A language model that takes every picture for a chart."""
    probe = ([CHART], np.zeros((2, WIDTH), np.float32), np.array([0, 9], np.float32))
    return Command(tiny_smolvlm.convert("charts", openings=probe))


@pytest.mark.parametrize("turn", [0, 90, 180])
def test_a_title_makes_the_caption_and_its_words_point_to_their_boxes(charts, turn):
    page, words = printed(REPORT, (640, 640))
    page.rotate(turn).save("chart.png")
    record = charts.record("chart.png", "--attention")
    assert record["caption"] == f'A chart titled "{TITLE}".'
    for word, (_, box) in zip(record["words"][3:], words, strict=False):
        upright = np.rot90(word["attention"], -turn // 90)
        left, top, right, bottom = np.array(box) * len(upright) / 640
        inside = upright[int(top) : int(bottom) + 1, int(left) : int(right) + 1]
        assert inside.sum() == pytest.approx(1, abs=0.02)


def test_a_large_jpeg_is_read_at_more_than_the_models_size(charts):
    printed(REPORT, (1600, 1200))[0].save("chart.jpg", quality=90)
    assert charts.record("chart.jpg")["caption"] == f'A chart titled "{TITLE}".'


def test_a_question_is_answered_from_the_print(charts):
    printed(NOTICE)[0].save("notice.png")
    question = ["notice.png", "--ask", "When?"]
    told = charts.record(*question)
    assert told["words"] != charts.record(*question, "--effort", "low")["words"]
    assert "text" not in told and "warning" not in told


@needs_loader
def test_without_tesseract_print_is_not_quoted_and_the_record_says_why(charts):
    printed(REPORT)[0].save("chart.png")
    Path("libtesseract.so.5").touch()
    record = charts.record("chart.png", env=os.environ | {"LD_LIBRARY_PATH": str(Path.cwd())})
    assert record["caption"].startswith(CHART) and '"' not in record["caption"]
    assert "tesseract-ocr" in record["warning"]
