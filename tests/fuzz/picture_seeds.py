"""Seeds for the readers of photos and of sidecars."""

import io

import numpy as np
import tifffile
from PIL import Image, ImageCms, PngImagePlugin

from tests.helpers import picture
from tests.image.pictures import saved

PACKET = b"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:tiff="http://ns.adobe.com/tiff/1.0/" tiff:Orientation="6"
 xmlns:d="http://purl.org/dc/elements/1.1/" xmlns:lr="http://ns.adobe.com/lightroom/1.0/">
<d:description><rdf:Alt><rdf:li xml:lang="de">Hund 2</rdf:li></rdf:Alt></d:description>
<d:subject>cat</d:subject><tiff:ImageDescription>SONY DSC</tiff:ImageDescription>
<lr:hierarchicalSubject><rdf:Bag><rdf:li>a|b/c</rdf:li></rdf:Bag></lr:hierarchicalSubject>
</rdf:Description></rdf:RDF></x:xmpmeta>"""
IPTC = b"8BIM\4\4\0\0\0\0\0\x0f\x1c\2\x19\0\3dog\x1c\2\x78\0\2\xe9s\0"


def packets():
    yield PACKET
    yield PACKET.decode().encode("utf-16")
    ours = b"""<c:WrittenDescription xmlns:c="urn:caption:xmp:1.0/">Hund 2</c:WrittenDescription>
    <c:WrittenKeywords xmlns:c="urn:caption:xmp:1.0/">cat</c:WrittenKeywords><d:subject>"""
    yield PACKET.replace(b"<d:subject>", ours)


def pictures():
    image, exif, chunks = picture(0, (8, 6)), Image.Exif(), PngImagePlugin.PngInfo()
    exif[0x010E] = "Rex"
    exif.get_ifd(0x8769)[0x9286] = b"UNICODE\0" + "hé".encode("utf-16-be")
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    chunks.add_itxt("XML:com.adobe.xmp", PACKET.decode(), zip=True)
    chunks.add(b"gAMA", (100000).to_bytes(4, "big"))
    yield saved(image.convert("RGBA"), "PNG", pnginfo=chunks, exif=exif)
    yield saved(image, "WEBP", exif=exif, icc_profile=profile, xmp=PACKET)
    yield saved(Image.new("RGB", image.size), "GIF", save_all=True, append_images=[image])
    jpeg = saved(image.convert("CMYK"), "JPEG", exif=exif).replace(b"Adobe", b"Other")
    yield jpeg[:2] + b"\xff\xed\0" + bytes([16 + len(IPTC)]) + b"Photoshop 3.0\0" + IPTC + jpeg[2:]
    for options in ({"optimize": True}, {"restart_marker_blocks": 5, "subsampling": 1}):
        yield saved(image.resize((200, 193)), "JPEG", **options)  # which is read at an eighth
    yield b"8BPS\0\1" + bytes(24) + len(IPTC).to_bytes(4, "big") + IPTC
    for kind, options in (
        (np.float32, {"photometric": "rgb", "extrasamples": [2], "tile": (16, 16)}),
        (np.uint16, {"photometric": "separated", "planarconfig": "separate"}),
    ):
        buffer = io.BytesIO()
        tifffile.imwrite(buffer, np.arange(64, dtype=kind).reshape(4, 4, 4), **options)
        yield buffer.getvalue()
