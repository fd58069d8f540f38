"""A large JPEG is read from its blocks' means, by our own code. Pillow's draft is the reference."""

import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.helpers import CAT
from tests.image.pictures import SIDE, resized, saved

EIGHTH_FROM = 12 * SIDE
FULL_CHROMA, HALF_CHROMA, QUARTER_CHROMA = range(3)
RESTARTS = [{}, {"restart_marker_rows": 1}, {"restart_marker_blocks": 7}]


def varied(seed):
    """A photo with a flat band, whose blocks are a few bits, and a noisy one, whose blocks run to
    their last term."""
    rng = np.random.default_rng(seed)
    size = rng.integers(EIGHTH_FROM, EIGHTH_FROM + 100, 2)
    pixels = np.array(Image.open(CAT).resize(tuple(size)))
    flat, noisy = rng.integers(0, EIGHTH_FROM, 2)
    pixels[flat : flat + 200] = rng.choice([0, 255], 3)
    pixels[noisy : noisy + 150] = rng.integers(0, 256, pixels[noisy : noisy + 150].shape)
    return Image.fromarray(pixels)


def draft(content, mode="RGB"):
    image = Image.open(io.BytesIO(content))
    image.draft(mode, (image.width // 8, image.height // 8))
    return image


def seen_on(mirror, threads, content):
    Path("photo").write_bytes(content)
    mirror("photo", "--save-features", "seen", "--max-words", 1, "-j", threads)
    return np.load("seen/photo.npy")


@pytest.mark.parametrize("seed", range(12))
def test_the_pixels_are_libjpegs_on_any_number_of_threads(mirror, seed):
    options = {"quality": (100, 92, 60, 5)[seed % 4], "optimize": seed % 4 == 1}
    options |= {"subsampling": (FULL_CHROMA, HALF_CHROMA)[seed // 6], **RESTARTS[seed % 3]}
    content = saved(varied(seed), "JPEG", **options)
    for threads in (1, 2, 7):
        assert np.array_equal(seen_on(mirror, threads, content), resized(draft(content)))


@pytest.mark.parametrize("restarts", RESTARTS)
@pytest.mark.parametrize("threads", [1, 2, 7])
def test_quartered_chroma_is_its_blocks_means(mirror, restarts, threads):
    """libjpeg would keep the finer chroma here, so this also shows that our reader did the work."""
    rng = np.random.default_rng(threads)
    patches = rng.integers(70, 186, (EIGHTH_FROM // 8, EIGHTH_FROM // 8, 3), np.uint8)
    image = Image.fromarray(patches.repeat(8, 0).repeat(8, 1))
    content = saved(image, "JPEG", quality=98, subsampling=QUARTER_CHROMA, **restarts)
    luma, *chroma = draft(content, "YCbCr").split()
    means = (plane.reduce(2).resize(luma.size, Image.Resampling.NEAREST) for plane in chroma)
    expected = resized(Image.merge("YCbCr", (luma, *means)).convert("RGB"))
    assert np.abs(seen_on(mirror, threads, content) - expected).max() <= 4
    assert np.abs(resized(draft(content)) - expected).max() > 20


@pytest.mark.parametrize("threads", [1, 3])
def test_damage_is_named(mirror, threads):
    plain, marked = (saved(varied(0), "JPEG", **restarts) for restarts in RESTARTS[:2])
    middle, marker = len(plain) // 2, marked.index(b"\xff\xd3", len(marked) // 2)
    for content, message in (
        (plain[:middle], "data ends early"),
        (plain[:middle] + b"\xff\xd9", "data ends early"),
        (plain[:-40] + b"\xff\xd9", "data ends early"),
        (marked[: marker - 40] + marked[marker:], "data ends early"),
        (marked[:marker] + b"\xff\xd5" + marked[marker + 2 :], "instead of RST3"),
        (plain[:-300] + b"\xff\0" * 40 + plain[-300:], "bad Huffman code"),
    ):
        Path("photo").write_bytes(content)
        assert message in mirror.refusal("photo", "-q", "-j", threads, status=1)


@pytest.mark.parametrize("ending", [b"", b"\xff", b"stray" * 999 + b"\xff\xd9"], ids=len)
def test_what_follows_the_last_block_does_no_harm(mirror, ending):
    whole = saved(varied(1), "JPEG", subsampling=HALF_CHROMA)
    assert np.array_equal(seen_on(mirror, 3, whole[:-2] + ending), resized(draft(whole)))
