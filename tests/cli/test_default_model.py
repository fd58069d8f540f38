"""What was stored while resnet50-lstm was the default goes on working with no model named."""

import json
from pathlib import Path

import pytest

from tests.helpers import CAT, DEFAULT, PROGRAM, SAMPLES, SHIPPED, Command, run


@pytest.mark.parametrize(
    "flags",
    [
        [],
        [
            "--prompt",
            "two",
            "--ban",
            "cat,cats",
            "-b",
            2,
            "--max-words",
            6,
            "--region",
            "0,0,1,0.5",
        ],
    ],
)
def test_each_grid_is_decoded_by_the_model_that_made_it(flags):
    expected = []
    for index, model in enumerate([SHIPPED, DEFAULT, DEFAULT, SHIPPED] * 2):
        Command(model)(CAT, "--save-features", f"grids/{index}")
        expected += Command(model).records("--features", f"grids/{index}", *flags)
    assert (
        json.loads(run(PROGRAM, "--features", "grids", "--json", "-j1", *flags).stdout) == expected
    )
    assert "this model needs" in Command(DEFAULT).refusal(
        "--features", "grids/0/cat.jpg.npy", status=1
    )


def test_its_journal_is_resumed_with_it():
    Command(SHIPPED)(CAT, "-o", "out.json")
    run(PROGRAM, SAMPLES, "-o", "out.json", "--resume")
    assert json.loads(Path("out.json").read_text()) == Command(SHIPPED).records(SAMPLES)
    run(PROGRAM, CAT, "-o", "out.json")
    assert json.loads(Path("out.json").read_text())[0]["model"] == "dinov2-transformer"
