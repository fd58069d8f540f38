"""The table of options, and what the front ends make of it."""

import re

import pytest
from caption import Captioner, CaptionError
from caption._options import OPTIONS, Keywords

from tests.helpers import CAT, PROGRAM, ROOT, run

pytestmark = pytest.mark.plain_build


def test_each_option_is_in_the_help_the_manual_and_pythons_types():
    assert set(Keywords.__annotations__) == set(OPTIONS)
    manual = (ROOT / "docs/caption.1").read_text().replace("\\-", "-")
    for text in (run(PROGRAM, "--help").stdout, manual):
        assert set(OPTIONS) <= {flag.replace("-", "_") for flag in re.findall(r"--([\w-]+)", text)}


@pytest.mark.parametrize(
    ("flag", "value", "cause"),
    [
        ("--beam", "3x", "whole number from 1 to 32"),
        ("--tiles", "0", "whole number from 1 to 4"),
        ("--style", "epic", "short or long"),
        ("--region", "0,0,1", "x,y,width,height"),
        ("--region", "0,0,1,1,", "x,y,width,height"),
    ],
)
def test_a_value_of_the_wrong_type_is_refused_with_its_flag(cli, flag, value, cause):
    line = cli.refusal(CAT, flag, value, status=2)
    assert flag in line and cause in line


def test_python_refuses_as_it_always_has(tiny):
    engine = Captioner(tiny.int8)
    unset = {"beam": None, "prompt": "", "explain": None, "min_words": 0, "max_words": 0, "ban": ()}
    assert engine.caption(CAT, **unset, region=None, ask=None, tiles=1) == engine.caption(CAT)
    for keywords, failure in [
        ({"colour": "red"}, TypeError),
        ({"style": "epic"}, ValueError),
        ({"prompt": "a", "explain": "a dog"}, ValueError),
        ({"explain": ""}, CaptionError),
        ({"beam": 2, "top": 3}, CaptionError),
    ]:
        with pytest.raises(failure):
            engine.caption(CAT, **keywords)
    assert len(engine.caption(CAT, top=5).alternatives) == 4
