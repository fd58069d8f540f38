import pytest

from tests.helpers import DEFAULT, SHIPPED, Command
from tests.tiny import Tiny, TinyTransformer


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return Tiny(tmp_path_factory.mktemp("models"))


@pytest.fixture(scope="session")
def tiny_vit(tmp_path_factory):
    return TinyTransformer(tmp_path_factory.mktemp("models"))


@pytest.fixture
def cli(tiny):
    return Command(tiny.int8)


@pytest.fixture(params=[SHIPPED, DEFAULT], ids=["cnn", "default"])
def shipped(request):
    return Command(request.param)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
