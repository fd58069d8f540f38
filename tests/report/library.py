"""A small library of photos as cameras, scanners and managers leave them."""

import atexit
import json
import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

from PIL import Image

from tests.helpers import CAT
from tests.systems import for_tools, skip_without

RELEASED = Path(__file__).parent / "released"
FACE = (
    "{AppliedToDimensions={W=150,H=100,Unit=pixel},"
    "RegionList=[{Area={X=0.5,Y=0.4,W=0.2,H=0.3,Unit=normalized},Name=Ann,Type=Face}]}"
)
MANY_TAGS = ("--min-tag", 0.05)  # as many as release e2d3e5e wrote
SAY, SAID = (*MANY_TAGS, "--explain", "a cat on a bed"), "A cat on a bed."
TAKEN = "EXIF:DateTimeOriginal=2019:05:06 07:08:09"
FILES = {
    "plain.jpg": [],
    "scan.jpg": ["EXIF:DateTimeOriginal=1987:06:05 12:00:00", "XMP:CreateDate=2024:01:02 03:04:05"],
    "zoned.jpg": [TAKEN, "EXIF:OffsetTimeOriginal=+09:00", TAKEN.replace("EXIF", "XMP")],
    "redated.jpg": ["EXIF:CreateDate=2024:01:02 03:04:05", TAKEN.replace("EXIF", "XMP")],
    "turned.jpg": ["EXIF:Orientation#=6", "XMP:Orientation#=6", "XMP-tiff:ImageWidth=4000"],
    "xmp-only.png": [
        TAKEN.replace("EXIF", "XMP"),
        *("XMP:Orientation#=8", "XMP:GPSLatitude=35.5", "XMP:GPSLongitude=139.5", "XMP:Make=Nikon"),
    ],
    "xmp-turned.jpg": ["XMP:Orientation#=6"],
    "stale.jpg": ["EXIF:Orientation#=6", "XMP:Orientation#=1"],
    "exported.jpg": [
        *(TAKEN, "EXIF:Make=Canon", "EXIF:Artist=Zoë", "EXIF:Copyright=Zoë 2019"),
        *("EXIF:GPSLatitude*=48.5", "EXIF:GPSLongitude*=2.5", "XMP:Title=Tom", "XMP:Rating=4"),
        *("XMP:Label=Red", "XMP:HierarchicalSubject=Pets|Tom", "XMP:Subject=Tom"),
        *("IPTC:Keywords=Tom", "IPTC:Keywords=Home"),
    ],
    "faces.jpg": [f"XMP-mwg-rs:RegionInfo={FACE}", "XMP:TagsList=People/Ann", "XMP:Subject=Ann"],
    "iptc.tif": ["IPTC:Keywords=Home", "IPTC:ObjectName=At home", "IPTC:By-line=Bo"],
    "camera.jpg": [TAKEN, "EXIF:ImageDescription=OLYMPUS DIGITAL CAMERA", "XMP:Rating=2"],
    "described.jpg": ["XMP:Description=Tom asleep", "XMP:Subject=Tom"],
    "latin.jpg": ["XMP:Subject=Caf#", "XMP:Subject=Holiday", "XMP:Rating=3"],
    "short.jpg": [TAKEN],
    "short.xmp": ["Rating=5", "Subject=Trip", "DateTimeOriginal=2001:02:03 04:05:06"],
    "long.jpg": [TAKEN],
    "long.jpg.xmp": ["Rating=1", "HierarchicalSubject=Places|Rome", "Subject=Rome"],
}
PHOTOS = [name for name in FILES if not name.endswith(".xmp")]


@cache
def exiftool_process():
    """Starting it takes far longer than an edit."""
    command = [
        "exiftool",
        "-stay_open",
        "True",
        "-@",
        "-",
        "-common_args",
        "-charset",
        "filename=utf8",
    ]
    skip_without("exiftool")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    process = subprocess.Popen(command, encoding="utf-8", errors="replace", **pipes)
    atexit.register(process.communicate, "-stay_open\nFalse\n")
    return process


def exiftool(flags, paths):
    process = exiftool_process()
    lines = [*flags, *map(for_tools, paths), "-execute"]
    print(*lines, sep="\n", file=process.stdin, flush=True)
    output = ""
    for line in process.stdout:
        if line == "{ready}\n":
            return output
        output += line
    raise EOFError(output)


def edit(path, *changes):
    output = exiftool(["-overwrite_original", *changes], [path])
    assert "Error" not in output and "Warning" not in output, output


def make_library(folder):
    folder.mkdir(parents=True)
    for name, fields in FILES.items():
        if not name.endswith(".xmp"):
            Image.open(CAT).resize((150, 100)).save(folder / name)
        if fields:
            edit(folder / name, *(f"-{field}" for field in fields))
    latin = folder / "latin.jpg"
    latin.write_bytes(latin.read_bytes().replace(b"Caf#", b"Caf\xe9"))
    for path in folder.iterdir():  # a photo with no date is dated by its file
        os.utime(path, (1e9, 1e9))
    return folder


def add_released_sidecars(folder):
    """As `caption FOLDER --xmp --explain "a cat on a bed"` of release e2d3e5e left them."""
    for path in (RELEASED / "library").iterdir():
        shutil.copyfile(path, folder / path.name)


def fields_of(path, *only):
    """By exiftool, which is how Immich reads."""
    (found,) = json.loads(exiftool(["-j", "-n", "-struct", *only], [path]))
    return found


def contents(folder="."):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


DATES = """SubSecDateTimeOriginal SubSecCreateDate DateTimeOriginal CreationDate CreateDate
    MediaCreateDate DateTimeCreated GPSDateTime""".split()
OTHERS = """Rating Orientation ImageSize GPSLatitude Make RegionInfo""".split()


def in_immich(photo):
    """What it would show, after getExifTags and getTagList in Immich's metadata.service.ts."""
    names = (Path(f"{photo}.xmp"), Path(photo).with_suffix(".xmp"))
    own, sidecar = fields_of(photo), next((fields_of(name) for name in names if name.exists()), {})
    dated = sidecar if any(name in sidecar for name in DATES) else own
    fields = own | sidecar
    hierarchy = [tag.replace("|", "/") for tag in fields.get("HierarchicalSubject", [])]
    tags = fields.get("TagsList") or hierarchy or fields.get("Keywords", [])
    return {name: fields.get(name) for name in OTHERS} | {
        "date": next((dated[name] for name in DATES if name in dated), None),
        "description": fields.get("ImageDescription") or fields.get("Description"),
        "tags": [tags] if isinstance(tags, str) else tags,
    }
