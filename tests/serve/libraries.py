"""A server with a library, and a tiny model that can index one."""

import time
from pathlib import Path

import pytest

from tests.serve.serving import Server
from tests.tiny.siglip2 import MATCH, TinySiglip2
from tools.capfile.model_file import ModelFile


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    return TinySiglip2(tmp_path_factory.mktemp("siglip2"))


@pytest.fixture
def library_model(published, monkeypatch):
    file, path = ModelFile.read(published.model), Path("models/siglip2-transformer.cap")
    file.header.update(name=path.stem, match=MATCH)
    file.write(path)
    monkeypatch.setenv("CAPTION_MODELS", str(path.parent.absolute()))
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("cache").absolute()))


class LibraryServer(Server):
    """It is ready once the folder has been scanned."""

    def __init__(self, folder, *flags, key=None):
        super().__init__("--library", folder, "-j", 1, *flags, *(["--api-key", key] if key else []))
        self.headers = {"Authorization": f"Bearer {key}"} if key else {}
        self.await_scan()

    def await_scan(self):
        while (status := self.json("/library/status", headers=self.headers))["scanning"]:
            time.sleep(0.02)
        assert "error" not in status

    def photos(self):
        return {photo["file"]: photo for photo in self.json("/library/photos")}

    def edit(self, *edits, step="step"):
        return self.json("/library/edit", {"step": step, "label": "a change", "edits": edits})
