"""Guesses, drafts of one picture and the batcher save work, and change no result."""

from tests.helpers import BUILD, CAT, run


def test_guessed_tokens_give_the_bits_of_tokens_that_are_read_one_by_one(tiny_smolvlm):
    assert run(BUILD / "tests/generate/check_guesses", tiny_smolvlm.model).stderr == ""


def test_texts_that_share_work_get_what_they_would_alone(tiny_smolvlm):
    assert run(BUILD / "tests/generate/check_sharing", tiny_smolvlm.model, CAT).stderr == ""
