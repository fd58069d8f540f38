"""What stands in for regex.h and GNU's functions answers as Python does, on seeded random texts."""

import random
import re
from fnmatch import fnmatchcase

import pytest

from tests.helpers import BUILD, run

BOILERPLATE = re.compile(
    r"\s*(([a-z]+ ){0,2}DIGITAL (STILL )?CAMERA|SONY DSC|SAMSUNG( CSC| CAMERA PICTURES)?"
    r"|Exif_JPEG_(PICTURE|420)|default|DCIM.[0-9]{3}[^ ]*|<(.*Samsung|Digimax|KENOX|VLUU).*>|hdr"
    r"|oplus_[0-9]+|LEAD Technologies Inc\. V[0-9.]+)?\s*",
    re.IGNORECASE,
)
PIECES = [" ", "\f", "a ", "Olympus ", "DIGITAL CAMERA", "digital still camera", "SAMSUNG", " CSC"]
PIECES += ["DCIM\\", "100", "7", ".", "<", ">", "VLUU", "hdr", "oplus_", "LEAD Technologies Inc. V"]


@pytest.mark.parametrize(
    ("question", "pieces", "other_pieces", "expected"),
    [
        ("b", PIECES, [""], lambda text, _: BOILERPLATE.fullmatch(text)),
        (
            "p",
            "aAb.猫",
            "aB猫**?",
            lambda text, pattern: fnmatchcase(text.lower(), pattern.lower()),
        ),
        ("c", "aAb猫", "aB猫", lambda text, part: part.lower() in text.lower()),
        ("h", "aAb猫", "ab猫", lambda text, part: part in text),
    ],
    ids=["boilerplate", "pattern", "any case", "bytes"],
)
def test_the_answers_are_pythons(question, pieces, other_pieces, expected):
    chance = random.Random(1)

    def text_of(pieces):
        return "".join(chance.choices(pieces, k=chance.randrange(5)))

    cases = [(text_of(pieces), text_of(other_pieces)) for _ in range(20_000)]
    lines = "".join(f"{question}{text}\t{other}\n" for text, other in cases)
    answers = run(BUILD / "tests/base/answer", input=lines.encode()).stdout
    assert set(answers) == {"0", "1"}
    pairs = zip(cases, answers, strict=True)
    assert [case for case, answer in pairs if int(answer) != bool(expected(*case))] == []
