"""The long tail of formats, and the less usual forms of the common ones."""

import io
import os
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, PngImagePlugin

from tests.helpers import SAMPLES, SHARED, add_photos, needs_shared, read_lines, run
from tests.image.pictures import by_pillow, photo, resized, saved
from tests.systems import needs_fifo, needs_raw, needs_vips, needs_whole_vips

SVG = """<?xml version="1.0"?><!-- a <licence> {padding} -->
<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"
 viewBox="0 0 2 2" width="{side}" height="{side}">
<rect width="1" height="2" fill="red"/>{more}</svg>"""


def svg(side=16, more=""):
    return SVG.format(side=side, more=more, padding="x" * 3000).encode()


def tiff(samples, **options):
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, samples, **options)
    return buffer.getvalue()


def as_jxl(image):
    image.save("source.png")
    run("cjxl", "-d", 0, "-e", 1, "source.png", "made.jxl")
    return Path("made.jxl").read_bytes()


def as_psd(image):
    header = struct.pack(">4sH6xHIIHH", b"8BPS", 1, 3, image.height, image.width, 8, 3)
    return header + bytes(14) + b"".join(band.tobytes() for band in image.split())


def as_rle_bmp(gray):
    rows = (b"".join(bytes([1, level]) for level in row) + b"\0\0" for row in np.array(gray)[::-1])
    data = b"".join(rows) + b"\0\1"
    palette = b"".join(bytes([level] * 3 + [0]) for level in range(256))
    header = struct.pack("<IiiHHIIiiII", 40, *gray.size, 1, 8, 1, len(data), 0, 0, 256, 0)
    return b"BM" + struct.pack("<III", 1078 + len(data), 0, 1078) + header + palette + data


def as_dng(preview, sensor, orientation=1):
    buffer = io.BytesIO()
    tags = [(50706, "B", 4, (1, 4, 0, 0)), (271, "s", 0, "Maker"), (272, "s", 0, "Model")]
    mosaic = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    linear = ((np.array(sensor.convert("L")) / 255) ** 2.2 * 65535).astype(np.uint16)
    with tifffile.TiffWriter(buffer) as file:
        tags.append((274, "H", 1, orientation))
        file.write(np.array(preview), subfiletype=1, subifds=1, extratags=tags, metadata=None)
        file.write(linear, photometric="cfa", extratags=mosaic, metadata=None)
    return buffer.getvalue()


def likeness(one, other):
    return np.corrcoef(one.ravel(), other.ravel())[0, 1]


@needs_whole_vips
def test_lossless_files_of_the_long_tail_give_the_same_pixels(seen):
    gray = photo().convert("L")
    codestream = saved(photo(), "JPEG2000", no_jp2=True)
    for content in (as_jxl(photo()), saved(photo(), "JPEG2000"), codestream, as_psd(photo())):
        assert np.array_equal(seen(content), resized(photo()))
    assert np.array_equal(seen(as_rle_bmp(gray)), resized(gray.convert("RGB")))


@needs_whole_vips
def test_a_jpeg_xl_is_turned_once(seen):
    exif = Image.Exif()
    exif[0x0112] = 6
    photo().transpose(Image.Transpose.ROTATE_90).save("turned.jpg", exif=exif, quality=95)
    run("cjxl", "turned.jpg", "turned.jxl")
    assert np.abs(seen("turned.jxl") - resized(photo())).mean() < 2


@needs_whole_vips
def test_cut_files_of_the_long_tail_are_refused(cli):
    gray = photo().convert("L")
    wholes = [as_jxl(photo()), saved(photo(), "JPEG2000"), as_psd(photo()), as_rle_bmp(gray)]
    for whole in [*wholes, svg() + b" " * 9]:
        Path("cut").write_bytes(whole[: max(len(whole) * 2 // 3, 3200)])
        assert " data " in cli.refusal("cut", status=1)


@needs_vips
@pytest.mark.parametrize("side", [2, 16, 20000])
def test_a_drawing_of_any_size_is_sharp(seen, side):
    pixels = seen(svg(side))
    assert (pixels[:, :26] == (255, 0, 0)).all() and (pixels[:, 30:] == 255).all()


@needs_vips
def test_a_drawing_opens_nothing_that_it_links_to(seen):
    Image.new("RGB", (4, 4), "blue").save("blue.png")
    for link in ("blue.png", Path("blue.png").absolute(), Path("blue.png").absolute().as_uri()):
        Path("a.svg").write_bytes(svg(more=f'<image width="2" height="2" xlink:href="{link}"/>'))
        assert np.array_equal(seen("a.svg"), seen(svg()))


@needs_raw
def test_a_raw_file_shows_its_preview_upright_or_else_is_developed(seen):
    other = Image.open(SAMPLES / "coffee.jpg").resize((150, 100))
    turned = photo().transpose(Image.Transpose.ROTATE_90)
    assert np.array_equal(seen(as_dng(turned, other, orientation=6)), resized(photo()))
    developed = seen(as_dng(photo().resize((30, 20)), other))
    assert likeness(developed, resized(other.convert("L").convert("RGB"))) > 0.95


@pytest.mark.parametrize(
    "layout", [{}, {"tile": (32, 48)}, {"planarconfig": "separate"}, {"byteorder": ">"}]
)
def test_deep_tiffs_give_the_same_pixels(seen, layout):
    levels = np.array(photo())
    clear = np.zeros_like(levels[..., :1])
    for samples, options in (
        (levels / np.float32(255), {}),
        (levels.astype(np.float64), {}),
        ((levels / 255).astype(np.float16), {}),
        (levels.astype(np.uint16) * 257, {"compression": "zlib"}),
        (levels.astype(np.uint16) * 16, {}),
        (np.dstack([255 - levels, clear]).astype(np.uint16) * 257, {"photometric": "separated"}),
        (np.dstack([levels, clear]), {"extrasamples": [0]}),
    ):
        planes = samples.transpose(2, 0, 1) if "planarconfig" in layout else samples
        content = tiff(planes, **{"photometric": "rgb", **options, **layout})
        assert np.abs(seen(content) - resized(photo())).max() <= 2, (samples.dtype, options)


def test_twelve_packed_bits(seen):
    gray = photo().convert("L")
    bits = np.unpackbits((np.array(gray).astype(">u2") * 16).astype(">u2").view(np.uint8))
    packed = np.packbits(bits.reshape(-1, 16)[:, 4:]).reshape(100, 225)
    content = tiff(packed, metadata=None)
    for old, new in (((256, 4, 1, 225), 150), ((258, 3, 1, 8), 12)):
        content = content.replace(struct.pack("<HHII", *old), struct.pack("<HHII", *old[:3], new))
    assert np.abs(seen(content) - resized(gray.convert("RGB"))).max() <= 1


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_a_tiffs_sixteen_bit_alpha(seen, mode):
    image = photo().convert(mode)
    image.putalpha(Image.linear_gradient("L").resize(image.size))
    kind = "rgb" if mode == "RGBA" else "minisblack"
    content = tiff(np.array(image).astype(np.uint16) * 257, photometric=kind, extrasamples=[2])
    assert np.abs(seen(content) - by_pillow(saved(image, "PNG"))).max() <= 1


@pytest.mark.parametrize("first", [{"subfiletype": 1}, {}, {"subfiletype": 1, "subifds": 1}])
def test_a_thumbnail_stored_first_is_passed_over(seen, first):
    with tifffile.TiffWriter("a.tif") as file:
        file.write(np.array(photo().resize((30, 20))), **first)
        file.write(np.array(photo()))
    assert np.array_equal(seen("a.tif"), resized(photo()))


def test_the_first_of_equal_pages_is_read(seen):
    content = saved(photo(), "TIFF", save_all=True, append_images=[photo().rotate(180)])
    assert np.array_equal(seen(content), resized(photo()))


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "JPEG", "TIFF"])
@pytest.mark.parametrize("form", ['t:Orientation = "6">', "><t:Orientation>6</t:Orientation>"])
def test_orientation_held_only_in_xmp(seen, kind, form):
    packet = f"""<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><r:Description
        xmlns:t="http://ns.adobe.com/tiff/1.0/" {form}</r:Description></r:RDF>""".encode()
    chunks = PngImagePlugin.PngInfo()
    chunks.add_itxt("XML:com.adobe.xmp", packet.decode(), zip=True)
    options = {"xmp": packet, "pnginfo": chunks, "tiffinfo": {700: packet}, "lossless": True}
    options |= {"quality": 95} if kind == "JPEG" else {}
    content = saved(photo().transpose(Image.Transpose.ROTATE_90), kind, **options)
    assert np.abs(seen(content) - resized(photo())).mean() < 1.5
    if kind != "TIFF":
        exif = Image.Exif()
        exif[0x0112] = 1
        assert (
            np.abs(seen(saved(photo(), kind, exif=exif, **options)) - resized(photo())).mean() < 1.5
        )


def test_white_artwork_gets_a_ground_that_shows_it(seen):
    shape = Image.new("L", (56, 56))
    shape.paste(255, (14, 14, 42, 42))
    for colour, is_dark in (("white", True), ("navy", False)):
        artwork = Image.new("RGB", shape.size, colour)
        artwork.putalpha(shape)
        pixels = seen(saved(artwork, "PNG"))
        assert tuple(pixels[28, 28]) == artwork.getpixel((28, 28))[:3]
        assert (pixels[0, 0] < 64).all() if is_dark else (pixels[0, 0] == 255).all()


@pytest.mark.parametrize("kind", ["GIF", "WEBP"])
def test_an_animation_that_starts_blank_gives_its_fullest_frame(seen, kind):
    gray = photo().convert("L")
    frames = [
        Image.eval(gray, lambda level, share=share: level * share) for share in (0, 0.3, 1, 0.5)
    ]
    content = saved(frames[0], kind, save_all=True, append_images=frames[1:], lossless=True)
    assert np.array_equal(seen(content), resized(gray.convert("RGB")))
    content = saved(frames[1], kind, save_all=True, append_images=frames[2:], lossless=True)
    assert np.array_equal(seen(content), resized(frames[1].convert("RGB")))


def test_ambiguous_files_are_read_sensibly_and_say_so(cli, seen):
    Path("inks.jpg").write_bytes(saved(photo().convert("CMYK"), "JPEG").replace(b"Adobe", b"Other"))
    Path("dim.tif").write_bytes(tiff(np.array(photo()).astype(np.uint16) * 16))
    photo().save("profile.jpg", icc_profile=b"not a profile" * 20)
    photo().save("plain.jpg")
    for name, word in {"inks.jpg": "CMYK", "dim.tif": "range", "profile.jpg": "profile"}.items():
        assert np.abs(seen(name) - resized(photo())).mean() < 3
        assert word in cli.record(name)["warning"] and word in cli(name).stderr
    assert "warning" not in cli.record("plain.jpg")


@needs_whole_vips
def test_what_cannot_be_read_is_named_and_a_folder_still_succeeds(cli):
    add_photos("p", "a.jpg")
    Path("p/b.exr").write_bytes(b"\x76\x2f\x31\x01" + bytes(99))
    Path("p/c.tga").write_bytes(saved(photo(), "TGA"))
    Path("p/d.jxl").write_bytes(b"\xff\x0a")
    done = cli("p", "-o", "out.jsonl")
    assert [record["file"] for record in read_lines("out.jsonl")] == ["p/a.jpg"]
    for name, kind in {"b.exr": "OpenEXR", "c.tga": "TGA", "d.jxl": "JPEG XL"}.items():
        assert f"p/{name}: is skipped: the {kind} " in done.stderr
        assert kind in cli.refusal(f"p/{name}", status=1)


def test_a_folder_with_nothing_readable_costs_no_earlier_output(cli):
    add_photos("p", "a.jpg")
    cli("p", "-o", "out.jsonl")
    Path("p/a.jpg").rename("p/a.jpg~")
    Path("p/d.jxl").write_bytes(b"\xff\x0a")
    cli("p", "-o", "out.jsonl", status=1)
    assert len(read_lines("out.jsonl")) == 1


@needs_raw
def test_a_raw_file_beside_its_jpeg_costs_neither_its_sidecar(cli):
    add_photos("p", "12.jpg")
    Path("p/12.dng").write_bytes(as_dng(photo(), photo()))
    raw, jpeg = cli.records("p", "--sidecars", "--xmp")
    assert Path("p/12.txt").read_text().strip() == jpeg["caption"]
    assert Path("p/12.dng.txt").read_text().strip() == raw["caption"]
    assert Path("p/12.jpg.xmp").exists() and Path("p/12.dng.xmp").exists()
    assert '"image_id":12,' in cli("p", "--format", "coco").stdout
    assert "12.dng: is left out" in cli("p", "-o", "p/metadata.jsonl").stderr
    assert [row["file_name"] for row in read_lines("p/metadata.jsonl")] == ["12.jpg"]


@needs_fifo
def test_a_photo_may_come_through_a_named_pipe(cli):
    photo().save("a.jpg")
    done = run("bash", "-c", '"$@" <(cat a.jpg)', "bash", *cli.start)
    assert done.stdout == cli("a.jpg").stdout != ""
    os.mkfifo("nobody.jpg")
    assert "a pipe that gave nothing" in cli.refusal("nobody.jpg", status=1, timeout=30)


def test_what_is_too_large_or_no_photo_is_refused_unread(cli):
    with open("huge", "wb") as file:
        file.write(saved(photo(), "JPEG"))
        file.truncate(2**30 + 1)
    assert "over the limit" in cli.refusal("--files-from", "huge", status=2)
    for arguments, status in ((["-"], 1), (["--files-from", "-"], 2)):
        with open("huge", "rb") as file:
            assert "over the limit" in cli.refusal(*arguments, stdin=file, status=status)
            assert os.lseek(file.fileno(), 0, os.SEEK_CUR) == 0
    zeros = [sys.executable, "-c", "import os\nwhile True: os.write(1, bytes(1 << 16))"]
    with subprocess.Popen(zeros, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as endless:
        assert "not an image" in cli.refusal("-", stdin=endless.stdout, status=1)


@needs_shared
@needs_whole_vips
def test_the_shared_faults_look_like_their_samples(seen):
    for case in read_lines(SHARED / "faults/cases.jsonl"):
        if case["same_as"] and not case["file"].endswith("/"):
            pixels = seen(SHARED / "faults" / case["file"])
            assert np.abs(pixels - by_pillow(SAMPLES / case["same_as"])).mean() < 4, case["file"]
