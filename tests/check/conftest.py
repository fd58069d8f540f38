import shutil
from pathlib import Path

import pytest

from tests.helpers import add_photos
from tests.tiny.siglip2 import MATCH, TinySiglip2
from tests.tiny.smolvlm import NAME
from tools.capfile.model_file import ModelFile


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    return TinySiglip2(tmp_path_factory.mktemp("siglip2"))


@pytest.fixture
def install(published, tiny_smolvlm, monkeypatch):
    """Installs a tiny siglip2-transformer with these rules, and perhaps a language model."""
    add_photos("p", *(f"{index}.png" for index in range(6)))
    monkeypatch.setenv("CAPTION_MODELS", str(Path("models").absolute()))

    def install(language_model=False, header=(), kind="sketch", **rules):
        file, path = ModelFile.read(published.model), Path("models/siglip2-transformer.cap")
        file.header.update(header, name=path.stem, match=MATCH | rules)
        if language_model:  # most of the pictures are taken for maps, which count as print
            names = file.header["memory"]["names"]
            names[:] = [name.replace("map", kind) for name in names]
        file.write(path)
        if language_model:
            shutil.copy(tiny_smolvlm.model, f"models/{NAME}.cap")
        return path

    return install
