import numpy as np
import pytest
from caption import CaptionError, Image
from PIL import Image as Pillow

pytestmark = pytest.mark.plain_build


@pytest.mark.parametrize("layout", ["RGB", "BGR", "RGBA", "BGRA", "GRAY"])
def test_pixels_in_any_layout_equal_those_of_a_file(layout):
    mode, raw = ("L", "L") if layout == "GRAY" else (layout.replace("BGR", "RGB"), layout)
    rng = np.random.default_rng(0)
    for gap in range(4):
        width, height = map(int, rng.integers(1, 40, 2))
        stride = width * len(raw) + gap
        pixels = rng.bytes(stride * height)
        Pillow.frombytes(mode, (width, height), pixels, "raw", raw, stride).save("same.png")
        image = Image.from_pixels(pixels, width, height, layout, stride if gap else 0)
        assert image.pixels == Image.open("same.png").pixels


def test_too_few_bytes_or_too_short_a_stride_is_refused():
    with pytest.raises(ValueError, match="bytes"):
        Image.from_pixels(bytes(15), 2, 2, "RGBA")
    with pytest.raises(CaptionError, match="stride"):
        Image.from_pixels(bytes(16), 2, 2, "RGBA", 7)
