import os

import pytest

from tests.helpers import DEFAULT, SHIPPED, Command
from tests.tiny.decoders import add_lstm, add_transformer
from tests.tiny.encoders import add_cnn, add_vit
from tests.tiny.models import Tiny
from tests.tiny.siglip import TinySiglip
from tests.tiny.smolvlm import TinySmolvlm


@pytest.fixture(scope="session", autouse=True)
def users_cache(tmp_path_factory):
    """Hides whatever the user has pulled, and gives the environment that would find it."""
    before = dict(os.environ)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield before


@pytest.fixture(scope="session")
def tiny_siglip(tmp_path_factory):
    return TinySiglip(tmp_path_factory.mktemp("siglip"))


@pytest.fixture(scope="session")
def tiny_smolvlm(tmp_path_factory):
    return TinySmolvlm(tmp_path_factory.mktemp("smolvlm"))


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return Tiny(tmp_path_factory.mktemp("models"), add_cnn, add_lstm)


@pytest.fixture(scope="session")
def tiny_vit(tmp_path_factory):
    return Tiny(tmp_path_factory.mktemp("models"), add_vit, add_transformer)


@pytest.fixture
def cli(tiny):
    return Command(tiny.int8)


@pytest.fixture(params=[SHIPPED, DEFAULT], ids=["cnn", "default"])
def shipped(request):
    return Command(request.param)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
