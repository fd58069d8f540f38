import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.systems import EXE, environment, skip_without

ROOT = Path(__file__).parent.parent
BUILD = ROOT / os.environ.get("CAPTION_BUILD", "build")
PROGRAM = BUILD / f"caption{EXE}"
FIND = BUILD / "caption-find"
TRANSLATE = BUILD / "caption-translate"
SAMPLES = ROOT / "samples"
CAT = SAMPLES / "cat.jpg"
SHIPPED = ROOT / "models/resnet50-lstm.cap"
DEFAULT = ROOT / "models/dinov2-transformer.cap"
SHARED = ROOT.parent / "shared"

needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="reads ../shared, which is absent")


def run(*command, status=0, env=None, **options):
    """Run a program and check its exit status. Text that is not UTF-8 survives as surrogates."""
    words = list(map(str, command))
    skip_without(words[0])
    done = subprocess.run(words, capture_output=True, env=environment(env), **options)
    done.stdout = done.stdout.decode(errors="surrogateescape")
    done.stderr = done.stderr.decode(errors="surrogateescape")
    assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


class Command:
    """The program with one model."""

    def __init__(self, model):
        self.start = [PROGRAM, "-m", model]

    def __call__(self, *arguments, **options):
        return run(*self.start, *arguments, **options)

    def records(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout.encode())

    def record(self, *arguments, **options):
        (only,) = self.records(*arguments, **options)
        return only

    def refusal(self, *arguments, status, **options):
        """The single line of stderr."""
        done = self(*arguments, status=status, **options)
        assert done.stdout == ""
        (line,) = done.stderr.splitlines()
        return line


def run_tool(module, *arguments, env=(), **options):
    env = {**os.environ, "PYTHONPATH": f"{ROOT}{os.pathsep}{ROOT}/src/python", **dict(env)}
    return run(sys.executable, "-m", f"tools.{module}", *arguments, env=env, **options)


def engine_grid(model, image, *flags):
    image.save("photo.png")
    Command(model)("photo.png", "--save-features", "grids", *flags)
    return np.load("grids/photo.png.npy")


def picture(seed, size=(48, 36)):
    blocks = np.random.default_rng(seed).integers(0, 256, (3, 4, 3), np.uint8)
    return Image.fromarray(blocks).resize(size, Image.Resampling.BILINEAR)


def add_photos(folder, *names):
    for name in names:
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        picture(list(os.fsencode(name))).save(path, "PNG")


def words_of(record):
    return [word["word"] for word in record["words"]]


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def translation_of(*arguments):
    (record,) = json.loads(run(TRANSLATE, "--json", *arguments).stdout)
    return record


def save_grids(values):
    """As 00.npy and so on, in this folder."""
    for index, grid in enumerate(values):
        np.save(f"{index:02}.npy", grid)
    return values
