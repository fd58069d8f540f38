from tests.parity.conftest import exported_cnn, exported_siglip

__all__ = ["exported_cnn", "exported_siglip"]
