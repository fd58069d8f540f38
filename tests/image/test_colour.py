"""Files in other colour spaces are made here from sRGB, by the standards' own formulas."""

import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms, PngImagePlugin

from tests.helpers import run
from tests.image.pictures import photo, resized, saved
from tests.systems import needs_heif, needs_whole_vips

# Linear RGB to XYZ under D50, as ICC profiles hold them.
SRGB = [[0.43607, 0.38515, 0.14307], [0.22249, 0.71687, 0.06061], [0.01392, 0.09708, 0.7141]]
PROPHOTO = [[0.79767, 0.13519, 0.03134], [0.28804, 0.71188, 0.00009], [0, 0, 0.82491]]
TO_BT2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]]


def linear(image):
    levels = np.array(image) / 255
    return np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)


def as_image(signal):
    return Image.fromarray(np.round(255 * signal.clip(0, 1)).astype(np.uint8))


def profile(gamma, matrix=None):
    def xyz(values):
        return b"XYZ \0\0\0\0" + struct.pack(">3i", *(round(value * 65536) for value in values))

    curve = b"curv" + struct.pack(">IIHH", 0, 1, round(gamma * 256), 0)
    tags = {b"wtpt": xyz([0.9642, 1, 0.8249])}
    if matrix:
        for letter, column in zip((b"r", b"g", b"b"), np.transpose(matrix), strict=True):
            tags |= {letter + b"XYZ": xyz(column), letter + b"TRC": curve}
    else:
        tags[b"kTRC"] = curve
    table, data, start = struct.pack(">I", len(tags)), b"", 132 + 12 * len(tags)
    for name, content in tags.items():
        table += name + struct.pack(">II", start + len(data), len(content))
        data += content
    space = b"RGB " if matrix else b"GRAY"
    header = struct.pack(">I4xI", start + len(data), 2 << 24) + b"mntr" + space + b"XYZ "
    return (header + bytes(12) + b"acsp").ljust(128, b"\0") + table + data


def error(pixels, image=None):
    return np.abs(pixels - resized(image or photo())).mean()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
def test_a_wide_profile_is_applied(seen, kind):
    wide = linear(photo()) @ (np.linalg.inv(PROPHOTO) @ SRGB).T
    stored = as_image(wide ** (1 / 1.8))
    options = {"lossless": True} | ({} if kind == "TIFF" else {"quality": 100})
    assert error(seen(saved(stored, kind, icc_profile=profile(1.8, PROPHOTO), **options))) < 1.5
    assert error(seen(saved(stored, kind, **options))) > 10


def test_each_photo_of_a_folder_gets_its_own_profile(mirror):
    gammas = [1, 1.4, 1, 1.8, 2.6, 3, 1.4, 1.2, 3]  # more than are kept, and some twice
    Path("photos").mkdir()
    for index, gamma in enumerate(gammas):
        stored = as_image(linear(photo()) ** (1 / gamma))
        stored.save(f"photos/{index}.png", icc_profile=profile(gamma, SRGB))
    mirror("photos", "--save-features", "seen", "--max-words", 1, "-j", 2)
    errors = [error(np.load(path)) for path in Path("seen").rglob("*.npy")]
    assert len(errors) == len(gammas)
    assert max(errors) < 1.5


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_a_gray_profile_is_applied(seen, kind):
    gray = photo().convert("L")
    content = saved(as_image(linear(gray) ** (1 / 1.5)), kind, icc_profile=profile(1.5), quality=98)
    assert error(seen(content), gray.convert("RGB")) < 1


def test_srgb_by_any_name_changes_nothing(seen):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", 45455))
    for options in ({"icc_profile": srgb}, {"pnginfo": chunks}):
        assert error(seen(saved(photo(), "PNG", **options))) == 0


def test_linear_light_keeps_its_dark_tones(seen):
    dark = Image.eval(photo().convert("L"), lambda level: level // 5)
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", 100000))
    deep = Image.fromarray(np.round(linear(dark) * 65535).astype(np.uint16))
    assert error(seen(saved(deep, "PNG", pnginfo=chunks)), dark.convert("RGB")) < 0.1


def pq(nits):
    power = (nits / 10000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def hlg(nits):
    scene = (nits / 1000) ** (1 / 1.2)
    bright = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright)


@needs_heif
@pytest.mark.parametrize(("code", "curve"), [(16, pq), (18, hlg)])
def test_hdr_is_shown_with_paper_as_white(seen, code, curve):
    stored = as_image(curve(203 * linear(photo()) @ np.transpose(TO_BT2020)))
    stored.save("hdr.png")
    run(
        "avifenc",
        "-s",
        10,
        "--min",
        0,
        "--max",
        0,
        "-d",
        10,
        "--cicp",
        f"9/{code}/9",
        "hdr.png",
        "hdr.avif",
    )
    assert error(seen("hdr.avif")) < 2.5
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"cICP", bytes([9, code, 0, 1]))
    assert error(seen(saved(stored, "PNG", pnginfo=chunks))) < 1


@needs_whole_vips
def test_a_jpeg_xl_in_pq(seen):
    as_image(pq(203 * linear(photo()) @ np.transpose(TO_BT2020))).save("hdr.ppm")
    run("cjxl", "-d", 0, "-e", 1, "-x", "color_space=RGB_D65_202_Rel_PeQ", "hdr.ppm", "hdr.jxl")
    assert error(seen(Path("hdr.jxl"))) < 1
