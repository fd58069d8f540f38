"""With no -m, new work goes to the best installed model, and stored work to its maker."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.helpers import CAT, DEFAULT, PROGRAM, SAMPLES, SHIPPED, Command, run
from tools.capfile.model_file import ModelFile

RELEASED = Path(__file__).parent / "released"
STEERING = "--prompt two --ban cat,cats -b 2 --max-words 6 --region 0,0,1,0.5".split()


@pytest.fixture
def pulled(tiny_siglip, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    file, path = ModelFile.read(tiny_siglip.model), Path("caption/models/siglip-transformer.cap")
    file.header["name"] = path.stem
    file.write(path)
    return path


def unnamed(*arguments, **options):
    return json.loads(run(PROGRAM, "--json", *arguments, **options).stdout)


def as_released(path):
    """What 7c803d0 wrote is the same file without the comment."""
    content = path.read_bytes()
    start = content.index(b"# ")
    path.write_bytes(content[:start].ljust(127) + content[127:])


def test_the_best_installed_model_is_the_default(pulled):
    for name in ("siglip-transformer", "dinov2-transformer"):
        assert unnamed(CAT)[0]["model"] == name
        assert [model["name"] for model in unnamed("--list-models") if model["default"]] == [name]
        pulled.unlink(missing_ok=True)


@pytest.mark.parametrize(("flags", "released"), [([], True), (STEERING, True), (STEERING, False)])
def test_each_grid_is_decoded_by_the_model_that_made_it(pulled, flags, released):
    expected = []
    for index, model in enumerate([SHIPPED, pulled, pulled, DEFAULT, DEFAULT, SHIPPED, pulled]):
        Command(model)(CAT, "--save-features", f"grids/{index}")
        expected += Command(model).records("--features", f"grids/{index}", *flags)
        if released:
            as_released(Path(f"grids/{index}/cat.jpg.npy"))
    assert unnamed("--features", "grids", "-j1", *flags) == expected
    assert "this model needs" in Command(DEFAULT).refusal(
        "--features", "grids/0/cat.jpg.npy", status=1
    )


def test_a_grid_names_its_model_so_that_a_shape_cannot_mislead(pulled):
    file, mine = ModelFile.read(pulled), Path("my model.cap")
    file.header["name"] = mine.stem
    file.write(mine)
    Command(mine)(CAT, "--save-features", ".")
    assert np.load("cat.jpg.npy").shape == (4, 4, 64)
    assert "made by my model, which" in unnamed("--features", "cat.jpg.npy", status=1)[0]["error"]
    assert Command(pulled).record("--features", "cat.jpg.npy")["model"] == "siglip-transformer"
    shutil.copy(mine, pulled.parent)
    assert unnamed("--features", "cat.jpg.npy")[0]["model"] == "my model"


@pytest.mark.parametrize("model", [SHIPPED, DEFAULT])
def test_a_journal_is_resumed_with_the_model_that_began_it(pulled, model):
    Command(model)(CAT, "-o", "out.json")
    run(PROGRAM, SAMPLES, "-o", "out.json", "--resume")
    assert json.loads(Path("out.json").read_text()) == Command(model).records(SAMPLES)
    run(PROGRAM, CAT, "-o", "out.json")
    assert json.loads(Path("out.json").read_text())[0]["model"] == "siglip-transformer"


def test_a_journal_that_7c803d0_wrote_goes_on_and_gains_tags(pulled):
    shutil.copy(CAT, "cat.jpg")
    os.utime("cat.jpg", (1700000000, 1700000000))
    shutil.copy(RELEASED / "journal.jsonl", ".out.json.resume")
    done = run(
        PROGRAM,
        "cat.jpg",
        SAMPLES / "coffee.jpg",
        "-o",
        "out.json",
        "--resume",
        "--xmp",
        "--sidecar-dir",
        "s",
    )
    assert "1 captioned" in done.stderr and "1 already done" in done.stderr
    assert "<rdf:li>laying</rdf:li>" in next(Path("s").rglob("cat.jpg.xmp")).read_text()
    run(PROGRAM, "cat.jpg", "-o", "out.json", "--resume", "--tags")
    assert json.loads(Path("out.json").read_text())[1] == Command(DEFAULT).record(
        "cat.jpg", "--tags"
    )
