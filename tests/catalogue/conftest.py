import pytest

from tests.catalogue.finding import NAMES, Finder, install_model
from tests.helpers import add_photos
from tests.tiny.siglip2 import TinySiglip2


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    return TinySiglip2(tmp_path_factory.mktemp("siglip2"))


@pytest.fixture
def find(published, tmp_path, monkeypatch):
    """caption-find, with a cache of its own and six photos in p/."""
    add_photos("p", *NAMES)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("CAPTION_MODELS", str(tmp_path / "models"))
    install_model(published)
    return Finder()
