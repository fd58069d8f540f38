"""Decoding is seen through the pixels that a model passes straight to its grid."""

from pathlib import Path

import numpy as np
import pytest

from tests.helpers import Command
from tests.image.pictures import SIDE
from tests.tiny.decoders import add_lstm
from tests.tiny.encoders import add_mirror
from tests.tiny.layers import RandomFile


@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    path = tmp_path_factory.mktemp("mirror") / "mirror.cap"
    add_lstm(add_mirror(RandomFile("float32"), SIDE), channels=3).write(path)
    return Command(path)


@pytest.fixture
def seen(mirror):
    def pixels(source):
        if isinstance(source, bytes):
            Path("photo").write_bytes(source)
            source = "photo"
        assert mirror(source, "--save-features", "seen", "--max-words", 1, "-q").stderr == ""
        return np.load(f"seen/{Path(source).name}.npy")

    return pixels
