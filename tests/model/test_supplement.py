"""What was learnt about a model after its release lies beside it."""

import json
import shutil
from pathlib import Path

import pytest

from tests.helpers import CAT, ROOT, Command
from tools.capfile.model_file import PREAMBLE, ModelFile
from tools.capfile.supplement import add_to_supplement

ALWAYS = {"least_confidence": 1, "least_share": 1}


@pytest.mark.parametrize(
    "released", ["dinov2-transformer.cap", "resnet50-lstm.cap", "siglip-transformer.kit"]
)
def test_each_supplement_is_for_the_file_in_the_box(released):
    path = ROOT / "models" / released
    checksum = PREAMBLE.unpack_from(path.read_bytes())[-1]
    assert json.loads(path.with_suffix(".probes.json").read_text())["for"] == f"{checksum:016x}"


def test_a_pulled_model_keeps_its_supplement_when_its_bytes_change(tiny_siglip):
    file = ModelFile.read(tiny_siglip.model)
    file.header["provenance"] = "another converter"
    file.write(Path("changed.cap"))
    assert "doubt" not in Command("changed.cap").record(CAT)
    Path("installed").mkdir()
    add_to_supplement(tiny_siglip.model, Path("installed"), "doubt", ALWAYS)
    record = Command("changed.cap").record(CAT, env={"CAPTION_MODELS": "installed"})
    assert record["doubt"] == "unfamiliar"


def test_a_supplement_is_for_one_model_and_not_for_all_of_its_name(tiny):
    shutil.copy(tiny.int8, "own.cap")
    other = ModelFile.read(tiny.int8)
    other.header["provenance"] = "trained again"
    other.write(Path("other.cap"))
    path = add_to_supplement(Path("own.cap"), Path(), "doubt", ALWAYS)
    assert Command("own.cap").record(CAT)["doubt"] == "unfamiliar"
    assert "doubt" not in Command("other.cap").record(CAT)
    path.write_text("{")
    assert path.name in Command("own.cap").refusal(CAT, status=2)
