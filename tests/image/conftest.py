"""Decoding is seen through the pixels that a model passes straight to its grid."""

from pathlib import Path

import numpy as np
import pytest

from tests.helpers import Command
from tests.image.pictures import SIDE
from tests.tiny import VOCABULARY, random_decoder
from tools.capfile.cnn import float_encoder_file
from tools.capfile.decoders import add_decoder
from tools.networks.cnn import Cnn, MaxPool


@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    path = tmp_path_factory.mktemp("mirror") / "mirror.cap"
    encoder = Cnn([MaxPool(0, 1, 1)], SIDE, mean=(0, 0, 0), deviation=(1, 1, 1))
    add_decoder(float_encoder_file(encoder), random_decoder(3), VOCABULARY).write(path)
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
