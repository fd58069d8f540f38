"""caption-score against pycocoevalcap, whose tokeniser needs Java."""

import random
import re

import pytest

from tests.helpers import SHARED, needs_shared, read_lines
from tests.score.scoring import score
from tools.bench.coco_metrics import coco_scores
from tools.data.corpus import Photo

AWKWARD = """A man's dogs don't play; they're "sleeping" (mostly).
    Two U.S. flags at 10:30 a.m., near St. Mary's and Mr. Lee.
    A black-and-white photo - of 1,000 birds...and/or 3.5 bats!
    The boys' ball cannot be seen,it's under a café's table?!
    A $5 sign & a 50% off tag at five o'clock [sic]
    She\u2019s gonna eat mac 'n' cheese, isn\u2019t she""".splitlines()


def assert_agrees(texts, limit):
    """The first text of each photo is scored against its others."""
    actual = score(
        [{"file": f"p{i}.jpg", "caption": own[0]} for i, own in enumerate(texts)],
        [{"file_name": f"p{i}.jpg", "captions": own[1:]} for i, own in enumerate(texts)],
    )
    expected, _ = coco_scores([own[0] for own in texts], [Photo(None, own[1:]) for own in texts])
    assert {name: actual[name] for name in expected} == pytest.approx(expected, abs=limit)


def test_awkward_text_scores_as_in_pycocoevalcap():
    rng, words = random.Random(0), " ".join(AWKWARD).split()

    def sentence():
        start = rng.randrange(20)
        return " ".join(words[start * 3 : start * 3 + rng.randint(1, 14)])

    texts = [[sentence() for _ in range(rng.randint(2, 6))] for _ in range(80)]
    assert_agrees([*texts, ["...", "A dog."]], 1e-5)


@needs_shared
@pytest.mark.parametrize("name", ["coco-val", "flickr8k-val"])
def test_real_captions_score_as_in_pycocoevalcap(name):
    assert_agrees(
        [photo["captions"] for photo in read_lines(SHARED / f"corpus/{name}.jsonl")], 0.002
    )


def test_markup_and_numbers_are_split_as_in_pycocoevalcap():
    texts = [
        "A <unk> dog and <UNK> x</s> a < b <3",
        "A plan a. Then vitamin C. is b.",
        "A 10:30am 3.5mm 1,000ft 10am 5th 2.5x4 v1.2 3.5-inch 10:30-11:00 1/2 a-1.5",
        "The '90s and '90 and 90's, '80s. '1990s '10s",
        "A .5 and -5 and +5 .5mm -5.5 a-5 (-5) --5 ...5 ,5 -5th $.50 5.",
    ]
    spaced = [re.sub(r"([^\w ]|[a-z]+)", r" \1 ", text[2:]) for text in texts]
    assert_agrees([[text, f"A {other}"] for text, other in zip(texts, spaced, strict=True)], 1e-5)
