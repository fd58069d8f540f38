import pytest

from tests.parity.exported import ExportedCnn, ExportedVit
from tests.parity.exported_siglip import ExportedSiglip


@pytest.fixture(scope="session")
def exported_cnn(tmp_path_factory):
    return ExportedCnn(tmp_path_factory.mktemp("cnn"))


@pytest.fixture(scope="session")
def exported_vit(tmp_path_factory):
    return ExportedVit(tmp_path_factory.mktemp("vit"))


@pytest.fixture(scope="session")
def exported_siglip(tmp_path_factory):
    return ExportedSiglip(tmp_path_factory.mktemp("siglip"))
