"""With a text tower, auto hands on by evidence, and keeps the best draft."""

from math import log
from statistics import median

import pytest

from tests.helpers import BUILD, Command, run
from tests.printing import printed
from tests.systems import needs_tesseract
from tests.tiny.siglip import WIDTH
from tests.tiny.siglip2 import MATCH
from tests.tiny.smolvlm import NAME

QUICK = "siglip2-transformer"
AUTO, ALWAYS, NEVER = Command("auto"), -1000, 1000  # bonuses by which a draft wins


def models(records):
    return [record["model"] for record in records]


def logit(record):
    return (log(record["match"] / (1 - record["match"])) - MATCH["shift"]) / MATCH["gain"]


def test_effort_runs_from_the_quick_model_alone_to_drafts_for_all(install):
    install(language_model=True)
    quick = Command(QUICK).records("p")
    middle = median(record["match"] for record in quick)
    install(language_model=True, poor=middle, quick_bonus=ALWAYS)
    assert AUTO.records("p", "--effort", "low") == quick
    assert models(AUTO.records("p")) == [NAME if own["match"] < middle else QUICK for own in quick]
    assert models(AUTO.records("p", "--effort", "high")) == [NAME] * 6
    assert "low, normal or high" in AUTO.refusal("p", "--effort", "more", status=2)


def test_text_in_the_picture_is_handed_on_however_well_the_caption_matches(install):
    install(language_model=True, header={"writing": [0] * WIDTH + [1]}, quick_bonus=ALWAYS)
    assert models(AUTO.records("p")) == [NAME] * 6


def test_print_is_handed_on_however_well_the_caption_matches(install):
    install(language_model=True, poor=0, quick_bonus=ALWAYS)
    assert NAME not in models(AUTO.records("p"))
    install(language_model=True, kind="chart", poor=0, quick_bonus=ALWAYS)
    handed_on = [record["caption"] for record in AUTO.records("p") if record["model"] == NAME]
    assert handed_on and all("chart" in caption for caption in handed_on)


@needs_tesseract
def test_no_quotation_is_added_where_the_quick_model_sees_no_text(install):
    printed(["BRIDGE CLOSED"], height=70)[0].save("sign.png")
    for sees_text in (True, False):
        writing = [0] * WIDTH + [1 if sees_text else -1]
        install(language_model=True, header={"writing": writing}, quick_bonus=ALWAYS, mismatch=0)
        caption = AUTO.record("sign.png", "--effort", "high")["caption"]
        assert ("BRIDGE CLOSED" in caption) == sees_text, caption


def test_the_quick_caption_stands_unless_a_draft_is_better(install):
    install(language_model=True, quick_bonus=NEVER)
    quick = Command(QUICK).records("p", "--tags")
    assert AUTO.records("p", "--effort", "high", "--tags") == quick
    install(language_model=True, quick_bonus=ALWAYS)
    drafts = AUTO.records("p", "--effort", "high", "--tags")
    leads = [logit(draft) - logit(own) for own, draft in zip(quick, drafts, strict=True)]
    bonus = median(leads)
    install(language_model=True, quick_bonus=bonus)
    best = [b if lead > bonus else a for a, b, lead in zip(quick, drafts, leads, strict=True)]
    assert AUTO.records("p", "--effort", "high", "--tags") == best
    assert set(models(best)) == {QUICK, NAME}


def test_a_draft_that_is_told_the_tags_competes_with_the_plain_one(install):
    install(language_model=True, quick_bonus=ALWAYS, tag_shift=50)
    pairs = zip(AUTO.records("p", "--effort", "high"), Command(NAME).records("p"), strict=True)
    assert any(best["match"] > plain["match"] for best, plain in pairs)


def test_an_answer_is_not_checked(install):
    install(language_model=True)
    assert "match" not in AUTO.record("p/0.png", "--ask", "Why?")
    assert "match" in AUTO.record("p/0.png", "--style", "long")


def pruned(model, text):
    return run(BUILD / "tests/check/prune", model, "p/0.png", *text.split()).stdout.strip()


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("A brown dog runs on the grass with a ?red ball.", "A brown dog runs on the grass."),
        ("A brown dog runs on the grass, possibly in a park.", "A brown dog runs on the grass."),
        ("A ?brown dog runs on the grass with a red ball.", None),
        ("A big old dog that is black and ?white runs.", None),
        ("A big old brown dog is sitting on a ?bench.", None),
        ('A big old brown shop sign says "Open for ?lunch".', None),
        ("A dog seems happy.", None),
        ("A dog runs. It seems happy. The sky is blue.", "A dog runs. The sky is blue."),
        ("A dog runs. It might be in St. Louis today. It is big.", "A dog runs. It is big."),
    ],
)
def test_a_sentence_ends_before_a_hedge_or_an_unsure_clause(install, text, left):
    assert pruned(install(unsure_word=0.1), text) == (left or text.replace("?", ""))


def test_a_later_sentence_that_lowers_the_match_is_dropped(install):
    first, later = "A dog runs.", ["The cat runs.", "The table.", "A café.", "The dogs."]
    install()
    losses = [checked(first) - checked(f"{first} {own}") for own in later]
    model = install(sentence_loss=median(losses))
    kept = [own for own, loss in zip(later, losses, strict=True) if loss <= median(losses)]
    assert 0 < len(kept) < len(later)
    assert pruned(model, " ".join([first, *later])) == " ".join([first, *kept])


def checked(text):
    with open("p/0.txt", "w") as sidecar:
        sidecar.write(text)
    return logit(Command(QUICK).record("p/0.png", "--check"))
