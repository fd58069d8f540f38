from pathlib import Path

import pytest

from tests.helpers import BUILD, CAT, Command, run
from tools.capfile.model_file import ModelFile
from tools.capfile.smolvlm_kit import CHAT

TEMPLATE = CHAT["template"]


def test_a_file_with_no_template_is_asked_as_smolvlm_is(tiny_smolvlm):
    earlier = Command(tiny_smolvlm.convert("untemplated", template=None))
    flags = (CAT, "--tiles", 2, "--attention")
    assert earlier.record(*flags) == Command(tiny_smolvlm.model).record(*flags)


def test_the_files_template_is_what_the_model_reads(tiny_smolvlm):
    """A question that the template ends is the same prompt as the whole question."""
    ending = TEMPLATE | {"after_message": [" is it?", *TEMPLATE["after_message"]]}
    other, usual = (
        Command(tiny_smolvlm.convert("ending", template=ending)),
        Command(tiny_smolvlm.model),
    )
    answer = other.record(CAT, "--ask", "What")
    assert answer == usual.record(CAT, "--ask", "What is it?") != usual.record(CAT, "--ask", "What")


@pytest.mark.parametrize(
    ("start", "cause"),
    [("User", "must be a list"), (["x" * 999], "too long"), ([{"control": "no_such"}], "no_such")],
)
def test_a_bad_template_is_refused(tiny_smolvlm, start, cause):
    file = ModelFile.read(tiny_smolvlm.model)
    file.header["chat"]["template"]["start"] = start
    file.write(Path("bad.cap"))
    assert cause in Command("bad.cap").refusal(CAT, status=2)


def test_a_message_can_hold_several_pictures(tiny_smolvlm):
    assert run(BUILD / "tests/generate/check_prompt", tiny_smolvlm.model).stderr == ""
