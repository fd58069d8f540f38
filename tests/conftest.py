import pytest

from tests.helpers import SHIPPED, Command
from tests.tiny import Tiny


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return Tiny(tmp_path_factory.mktemp("models"))


@pytest.fixture
def cli(tiny):
    return Command(tiny.int8)


@pytest.fixture
def shipped():
    return Command(SHIPPED)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
