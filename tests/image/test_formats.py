import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.helpers import BUILD, CAT, SHARED, needs_shared, picture, run
from tests.image.pictures import SIDE, as_heic, by_pillow, photo, raw_png, resized, saved
from tests.systems import needs_heif, needs_loader, needs_whole_vips

ORIENTATION = 0x0112
T = Image.Transpose
STORED_AS = [None, T.FLIP_LEFT_RIGHT, T.ROTATE_180, T.FLIP_TOP_BOTTOM]
STORED_AS += [T.TRANSPOSE, T.ROTATE_90, T.TRANSVERSE, T.ROTATE_270]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("kernels", ["", "portable"])
def test_resizing_gives_pillows_bytes(seen, seed, kernels, monkeypatch):
    monkeypatch.setenv("CAPTION_KERNELS", kernels)
    rng = np.random.default_rng(seed)
    shape = [(1, 1), (3, 9000), (SIDE, 200)][seed] if seed < 3 else rng.integers(2, 700, 2)
    image = Image.fromarray(rng.integers(0, 256, (*shape, 3), np.uint8))
    assert np.array_equal(seen(saved(image, "BMP")), resized(image))


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "TIFF", "JPEG"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_comes_out_upright(seen, kind, orientation):
    exif, turn = Image.Exif(), STORED_AS[orientation - 1]
    exif[ORIENTATION] = orientation
    content = saved(
        photo() if turn is None else photo().transpose(turn), kind, exif=exif, lossless=True
    )
    assert np.array_equal(seen(content), by_pillow(content) if kind == "JPEG" else resized(photo()))


@needs_heif
def test_the_other_lossless_formats_give_the_same_pixels(seen):
    palette = photo().quantize(200)
    image = palette.convert("RGB")
    image.save("source.png")
    run("avifenc", "--lossless", "--speed", 10, "source.png", "photo.avif")
    for source in (
        saved(palette, "GIF"),
        saved(palette, "BMP"),
        saved(palette, "PNG"),
        "photo.avif",
    ):
        assert np.array_equal(seen(source), resized(image))
    gray = image.convert("L").convert("RGB")  # heif-enc always goes through YCbCr
    assert np.array_equal(seen(as_heic(gray, "-L")), resized(gray))


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "TIFF"])
def test_transparency_is_laid_on_white(seen, kind):
    image = photo()
    image.putalpha(Image.linear_gradient("L").resize(image.size))
    content = saved(image, kind, lossless=True)
    assert np.abs(seen(content) - by_pillow(content)).max() <= 1


def test_sixteen_bit_gray_keeps_its_tones(seen):
    gray = photo().convert("L")
    deep = Image.fromarray(np.array(gray).astype(np.uint16) * 257)
    assert np.array_equal(seen(saved(deep, "PNG")), resized(gray.convert("RGB")))


def test_cmyk_with_and_without_adobes_marker(seen):
    inks = photo().convert("CMYK")
    assert np.abs(seen(saved(inks, "JPEG", quality=95)) - resized(photo())).mean() < 2
    plain = saved(Image.eval(inks, lambda ink: 255 - ink), "JPEG", quality=95)  # Pillow inverts
    assert np.abs(seen(plain.replace(b"Adobe", b"Other")) - resized(photo())).mean() < 2


JPEG_KINDS = [{}, {"progressive": True}, {"restart_marker_rows": 1}]
JPEG_FAULTS = {
    "no end marker": lambda whole: whole[:-2],
    "half an end marker": lambda whole: whole[:-1],
    "stray bytes before the end": lambda whole: whole[:-2] + b"\0" * 40 + b"stray" + whole[-2:],
    "a stray marker before the end": lambda whole: whole[:-2] + b"\xff\x7a\x01" + whole[-2:],
    "a video after the end": lambda whole: whole + b"\0\0\0\x18ftypmp42" + b"\xff\xd8" * 99,
    "bytes between segments": lambda whole: whole.replace(b"\xff\xdb", b"\0\0\0\xff\xdb", 1),
    "an unknown JFIF version": lambda whole: whole.replace(b"JFIF\0\x01", b"JFIF\0\x03"),
    "broken EXIF": lambda whole: (
        whole[:2] + b"\xff\xe1\0\x10Exif\0\0II*\0\xff\xff\xff\xff" + whole[2:]
    ),
}


@pytest.mark.parametrize("options", JPEG_KINDS)
@pytest.mark.parametrize("fault", JPEG_FAULTS)
def test_a_slightly_wrong_jpeg_with_all_its_pixels_is_read(seen, options, fault):
    whole = saved(photo(), "JPEG", **options)
    assert np.array_equal(seen(JPEG_FAULTS[fault](whole)), by_pillow(whole))


def test_samsungs_wrong_scan_header_is_read(seen):
    whole = saved(photo(), "JPEG")
    assert np.array_equal(seen(whole.replace(b"\x11\0\x3f\0", b"\x11\0\0\0", 1)), by_pillow(whole))


@needs_heif
def test_every_cut_of_every_format_is_refused(cli):
    wholes = [saved(photo(), "JPEG", **options) for options in JPEG_KINDS]
    wholes += [saved(photo(), kind) for kind in ("PNG", "GIF", "BMP", "WEBP", "TIFF", "AVIF")]
    wholes += [saved(photo(), "TIFF", compression="tiff_lzw"), as_heic(photo())]
    cuts = [w[: len(w) * tenths // 10] for w in wholes for tenths in range(1, 10)]
    cuts += [w[: len(w) // 2] + b"\xff\xd9" for w in wholes[:3]]
    cuts += [wholes[1][: wholes[1].rindex(b"\xff\xc4")]]  # between two scans
    for index, content in enumerate(cuts):
        Path(f"{index:03}.jpg").write_bytes(content)
    done = cli(".", "-q", status=1)
    assert done.stdout == ""
    assert [line for line in done.stderr.splitlines() if "data ends early" not in line] == []
    assert len(done.stderr.splitlines()) == len(cuts)


def test_scrambled_files_get_a_record_each_and_no_library_text(cli):
    rng = np.random.default_rng(0)
    for kind in ("JPEG", "PNG", "GIF", "BMP", "WEBP", "TIFF"):
        for index in range(25):
            content = np.frombuffer(saved(picture(index), kind), np.uint8).copy()
            content[rng.integers(4, 200, 3) % len(content)] = rng.integers(0, 256, 3)
            Path(f"{kind}{index}.jpg").write_bytes(content.tobytes())
    done = cli(".", "-q", status=1)
    assert all(line.startswith("caption: ./") for line in done.stderr.splitlines())
    assert len(done.stdout.splitlines()) + len(done.stderr.splitlines()) == 150


def test_too_many_pixels_are_refused_from_the_header(cli):
    jpeg, bmp, gif = (saved(picture(0), kind) for kind in ("JPEG", "BMP", "GIF"))
    tiff = saved(picture(0), "TIFF")
    for tag, size in {256: 48, 257: 36}.items():
        tiff = tiff.replace(
            struct.pack("<HHII", tag, 4, 1, size), struct.pack("<HHII", tag, 4, 1, 20000)
        )
    for content in (
        raw_png(20000, 20000, b""),
        jpeg.replace(struct.pack(">BHH", 8, 36, 48), struct.pack(">BHH", 8, 20000, 20000)),
        bmp[:18] + struct.pack("<ii", 20000, -20000) + bmp[26:],
        gif[:6] + struct.pack("<HH", 20000, 20000) + gif[10:],
        tiff,
    ):
        Path("huge").write_bytes(content)
        assert "20000x20000 is over the limit of 250 megapixels" in cli.refusal("huge", status=1)


def test_a_png_cannot_inflate_past_its_header(cli):
    Path("bomb.png").write_bytes(raw_png(16, 16, bytes(50_000_000)))
    assert "more memory than its size explains" in cli.refusal("bomb.png", status=1)


def test_threads_share_a_memory_budget():
    assert run(BUILD / "tests/image/check_budget").stderr == ""


def test_a_big_photo_is_reduced_with_little_change(seen):
    big = Image.open(CAT).resize((5000, 3400))
    for content in (saved(big, "JPEG"), saved(big.convert("L"), "BMP")):
        assert 0 < np.abs(seen(content) - by_pillow(content)).mean() < 1


@needs_heif
def test_a_heic_thumbnail_is_used_only_when_big_enough(seen):
    whole, small, enough = (
        seen(as_heic(Image.open(CAT), *t)) for t in ([], ["-t", 64], ["-t", 192])
    )
    assert np.array_equal(small, whole)
    assert 0 < np.abs(enough - whole).mean() < 5


@needs_heif
@needs_shared
def test_a_tiled_heic_is_the_same_on_any_number_of_threads(cli):
    for threads in (1, 3):
        cli(SHARED / "files/heic/IMG_5195.HEIC", "-j", threads, "--save-features", threads)
    (one,), (three,) = Path("1").rglob("*.npy"), Path("3").rglob("*.npy")
    assert one.read_bytes() == three.read_bytes()


@needs_loader
@pytest.mark.parametrize(("kind", "library"), [("AVIF", "libheif.so.1"), ("TIFF", "libtiff.so.6")])
def test_a_missing_decoder_is_named(cli, kind, library):
    Path("photo").write_bytes(saved(photo(), kind))
    Path(library).write_text("not a library")
    assert f"needs {library}" in cli.refusal("photo", status=1, env={"LD_LIBRARY_PATH": "."})


@needs_loader
@pytest.mark.plain_build
def test_a_missing_hevc_plugin_is_named(cli):
    """The stand-in fails as libheif 1.23 does, and leaves all else to a renamed copy of ours."""
    real = Path(run("cc", "-print-file-name=libheif.so.1").stdout.strip()).read_bytes()
    Path("libreal.so.1").write_bytes(real.replace(b"libheif.so.1\0", b"libreal.so.1\0"))
    source = b"""struct error { int code, subcode; const char *message; };
        struct error heif_decode_image() { return (struct error){11, 6003, "No plugin"}; }"""
    flags = ["-shared", "-Wl,--no-as-needed", "libreal.so.1", "-o", "libheif.so.1"]
    run("cc", *flags, "-xc", "-fPIC", "-", input=source)
    Path("photo").write_bytes(as_heic(photo()))
    assert "libheif-plugin-libde265" in cli.refusal("photo", status=1, env={"LD_LIBRARY_PATH": "."})


@needs_heif
@needs_shared
@needs_whole_vips
def test_the_shared_files_are_read_as_pillow_reads_them(mirror):
    files = SHARED / "files"
    done = mirror(files, "-q", "--save-features", "seen", "--max-words", 1)
    assert done.stderr == ""
    grids = {
        path.relative_to("seen").with_suffix(""): np.load(path)
        for path in Path("seen").rglob("*.npy")
    }
    assert len(grids) == len(done.stdout.splitlines()) > 240
    for name, grid in grids.items():
        if name.parts[0] == "heic" or Image.open(files / name).mode.startswith("I"):
            continue
        if Image.open(files / name).info.keys() & {"gamma", "icc_profile"}:
            continue  # Pillow ignores these; see test_colour.py
        if name.name == "star.avifs":
            continue  # pale artwork, which gets a dark ground
        assert np.abs(grid - by_pillow(files / name)).mean() < 3, name
    upright = by_pillow(files / "orientation/Landscape_1.jpg")
    assert all(
        np.abs(grids[Path(f"orientation/Landscape_{n}.jpg")] - upright).mean() < 5
        for n in range(1, 9)
    )
