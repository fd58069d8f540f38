"""The whole training command, on a tiny random backbone and plain colours."""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from safetensors.torch import save_file

from tests.helpers import BUILD, ROOT, Command, picture, run, run_tool
from tests.parity.exported import resnet_weights
from tests.parity.published import random_dinov2
from tools.capfile.model_file import ModelFile
from tools.data.parallel_text import write_lines

pytestmark = pytest.mark.plain_build
TRAIN = [sys.executable, "-m", "tools.train", "list.json", "--backbone", "tiny.safetensors", "-j2"]


@pytest.fixture(autouse=True)
def corpus(in_empty_folder, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", f"{ROOT}:{ROOT}/src/python")
    save_file(resnet_weights(), "tiny.safetensors")
    images = []
    for index in range(16):
        colour, split = ["red", "blue"][index % 2], ["train", "val", "train", "test"][index // 4]
        Image.blend(Image.new("RGB", (48, 36), colour), picture(index), 0.2).save(f"{index}.png")
        text = "leaked" if split == "test" else f"A {colour} wall."
        images.append(
            {"filename": f"{index}.png", "split": split, "sentences": [{"raw": text}] * 3}
        )
    Path("8.png").write_text("broken")
    Path("list.json").write_text(json.dumps({"images": images}))


def test_training_learns_and_resumes_to_the_same_model():
    flags = ["--epochs", "25"]
    done = run(*TRAIN, *flags, "--work", "whole", "-o", "whole/model.cap")
    assert "skipping 8.png" in done.stdout and "100%" in done.stderr
    assert [Command("whole/model.cap")(f"{i}.png").stdout for i in (12, 13)] == [
        "A red wall.\n",
        "A blue wall.\n",
    ]
    header = ModelFile.read(Path("whole/model.cap")).header
    assert "leaked" not in header["language"]["vocabulary"]
    validation = Command("whole/model.cap").records(*(f"{index}.png" for index in range(4, 8)))
    least = min(record["confidence"] for record in validation)
    assert header["doubt"]["least_confidence"] == pytest.approx(least, abs=0.02)

    command = [*TRAIN, *flags, "--work", "killed", "-o", "killed/model.cap"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while not Path("killed/checkpoint.pt").exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    np.memmap("killed/training.states", np.uint8, "r+")[:2] = 0  # as if caching had been cut short
    assert "epoch 1:" not in run(*command).stdout
    assert Path("killed/model.cap").read_bytes() == Path("whole/model.cap").read_bytes()
    assert "different epochs" in run(*command, "--epochs", 3, status=1).stderr


def test_missing_photos_stop_it_at_once():
    Path("0.png").unlink()
    assert (
        "0.png: is one of 1 missing photos"
        in run(*TRAIN, "--work", "w", "-o", "m.cap", status=1).stderr
    )


def test_a_transformer_on_a_vit_learns_and_takes_a_self_critical_pass():
    random_dinov2().save_pretrained("vit")
    flags = ["--backbone", "vit/model.safetensors", "--decoder", "transformer", "--epochs", "12"]
    flags += ["--optimiser", "muon", "--self-critical", "1", "--work", "w", "-o", "model.cap"]
    assert "self-critical epoch 1:" in run(*TRAIN, *flags).stdout
    assert Command("model.cap")("12.png", "13.png", "-q").stdout.split("\n")[:2] == [
        "12.png\tA red wall.",
        "13.png\tA blue wall.",
    ]


def test_the_translator_learns_a_tiny_language():
    pairs = {"A red dog.": "Ein roter Hund.", "Two green birds.": "Zwei grüne Vögel."}
    for code, lines in (("en", [*pairs]), ("de", [*pairs.values()])):
        write_lines(Path(f"val.{code}"), lines * 4)
        write_lines(Path(f"train.{code}"), lines[:1] * 4)
        write_lines(Path(f"more/train.{code}"), lines[1:] * 4)
    flags = ["--add", "more", "--work", "w", "-o", "tiny.cap", "--epochs", 14, "--drill", "bird"]
    assert "epoch 15:" in run_tool("train_translator", ".", *flags).stdout
    done = run(BUILD / "caption-translate", "-m", "tiny.cap", input=Path("val.en").read_bytes())
    assert done.stdout == Path("val.de").read_text()
