"""Sidecars are read back with exiftool, as Immich does, and with exiv2, as digiKam does."""

import shutil
from pathlib import Path

import pytest
from PIL import Image

from tests.helpers import CAT, DEFAULT, SAMPLES, Command, run
from tests.image.pictures import as_heic, photo
from tests.report import library
from tests.report.library import MANY_TAGS, SAID, SAY, contents, edit, fields_of

captioner = Command(DEFAULT)
START = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:d="http://purl.org/dc/elements/1.1/"
 xmlns:mm="http://ns.adobe.com/xap/1.0/mm/" xmlns:xmp="http://ns.adobe.com/xap/1.0/"
 xmp:Rating="4" """
END = "</rdf:Description></rdf:RDF></x:xmpmeta>"
ALT = '<d:description><rdf:Alt><rdf:li xml:lang = "{}">{}</rdf:li></rdf:Alt></d:description >'
FIRST_RELEASE = """<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
 <rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" rdf:about="">
  <dc:description><rdf:Alt><rdf:li xml:lang="x-default">A cat on a bed.</rdf:li></rdf:Alt>\
</dc:description>
  <dc:subject><rdf:Bag><rdf:li>cat</rdf:li><rdf:li>bed</rdf:li>{}</rdf:Bag></dc:subject>
 </rdf:Description>
</rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>
"""


@pytest.fixture(autouse=True)
def cat(in_empty_folder):
    shutil.copyfile(CAT, "a.jpg")


def sidecar(path="a.jpg.xmp"):
    found = fields_of(path, "-validate", "-warning", "-XMP:all")
    assert found.pop("Validate") == "0 0 0" and run("exiv2", "-px", path).stderr == ""
    return found


def in_immich(name="a.jpg"):
    shown = library.in_immich(name)
    return shown["description"], shown["tags"]


def test_both_managers_show_the_caption_and_tags():
    record = captioner.record("a.jpg", "--xmp", "--tags", *MANY_TAGS, "--explain", "a café & a cat")
    assert in_immich() == (record["caption"], [tag["tag"] for tag in record["tags"]])
    assert record["caption"] in run("exiv2", "-g", "Xmp.dc.description", "-Pv", "a.jpg.xmp").stdout
    assert sidecar()["Subject"] == sidecar()["TagsList"]


PANTRY = "<mm:Pantry><rdf:Bag><rdf:li rdf:parseType='Resource'>{}</rdf:li></rdf:Bag></mm:Pantry>"
FREE = [
    ">",
    ">" + ALT.format("x-default", ""),
    "><d:description/>",
    ">" + ALT.format("x-default", " SONY DSC "),
]
FREE += [">" + PANTRY.format("<mm:InstanceID>1</mm:InstanceID>" + ALT.format("x-default", "Part"))]
TAKEN = [
    ">" + ALT.format("x-default", "Rex"),
    'd:description = "Rex">',
    ">" + ALT.format("de", "Hund"),
]


@pytest.mark.parametrize("body", FREE + TAKEN)
def test_any_valid_sidecar_keeps_all_that_it_held(body):
    Path("a.jpg.xmp").write_text(START + body + END)
    before = fields_of("a.jpg.xmp", "-XMP:all")
    if body in TAKEN:
        assert "1 existing sidecars kept" in captioner("a.jpg", "--xmp", *SAY).stderr
        assert Path("a.jpg.xmp").read_text() == START + body + END
    captioner("a.jpg", "--xmp", *SAY, *(["--overwrite"] if body in TAKEN else []))
    assert sidecar().items() >= (before | {"Description": SAID}).items()
    captioner("a.jpg", "--undo")
    after = fields_of("a.jpg.xmp", "-XMP:all")
    assert {"Description": ""} | after == {"Description": ""} | before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_sidecar_as_windows_saves_it(encoding):
    Path("a.jpg.xmp").write_text(f"{START}>{END}", encoding, newline="\r\n")
    captioner("a.jpg", "--xmp", *SAY)
    assert (sidecar()["Rating"], sidecar()["Description"]) == (4, SAID)


def photo_of_kind(kind):
    name = f"b.{kind}"
    if kind == "heic":
        Path(name).write_bytes(as_heic(photo()))
    else:
        photo().save(name)
    return name


@pytest.mark.parametrize("kind", ["jpg", "tif", "png", "webp", "heic"])
def test_a_new_sidecar_starts_from_the_photos_own_metadata(kind):
    name = photo_of_kind(kind)
    edit(name, "-XMP:Rating=5", "-XMP:HierarchicalSubject=Pets|Tom", "-XMP:Subject=Tom")
    edit(name, "-EXIF:Copyright=Zoë", "-EXIF:ImageDescription=OLYMPUS DIGITAL CAMERA  ")
    edit(name, "-EXIF:UserComment=Größe", "-EXIF:DateTimeOriginal=2020:01:02 03:04:05")
    before = contents()
    captioner(name, "--xmp", *SAY)
    found = sidecar(f"{name}.xmp")
    assert (found["Rating"], found["Rights"], found["UserComment"]) == (5, "Zoë", "Größe")
    assert found["Subject"][0] == "Tom" and "DateTimeOriginal" not in found
    description, tags = in_immich(name)
    assert description == SAID and tags[0] == "Pets/Tom" and "cat" in tags and "Tom" not in tags
    captioner(name, "--undo")
    assert contents() == before


@pytest.mark.parametrize("kind", ["jpg", "tif"])
def test_iptc_reaches_the_sidecar(kind):
    name = photo_of_kind(kind)
    edit(name, "-IPTC:Keywords=été", "-IPTC:Keywords=Cat", "-IPTC:City=Köln")
    captioner(name, "--xmp", *SAY)
    assert sidecar(f"{name}.xmp")["City"] == "Köln"
    tags = in_immich(name)[1]
    assert tags[:2] == ["été", "Cat"] and "bed" in tags and "cat" not in tags


@pytest.mark.parametrize(
    "field", ["XMP:Description", "EXIF:ImageDescription", "IPTC:Caption-Abstract"]
)
@pytest.mark.parametrize("has_sidecar", [False, True])
def test_a_persons_description_inside_the_photo_is_kept(field, has_sidecar):
    edit("a.jpg", f"-{field}=Tom asleep")
    if has_sidecar:
        edit("a.jpg.xmp", "-Rating=3")
    before = contents()
    assert "1 existing sidecars kept" in captioner("a.jpg", "--xmp", *SAY).stderr
    assert contents() == before
    for flags in (["--overwrite"], []):
        captioner("a.jpg", "--xmp", *SAY, *flags)
        assert in_immich()[0] == SAID


def test_ours_follows_the_photo_after_a_rewrite_and_a_persons_edits_stay():
    captioner("a.jpg", "--xmp")
    edit("a.jpg.xmp", "-Rating=2", "-Subject+=Tom", "-Subject-=bed")
    captioner("a.jpg", "--xmp")
    assert "bed" not in in_immich()[1] and {"cat", "Tom"} <= set(in_immich()[1])
    shutil.copyfile(SAMPLES / "coffee.jpg", "a.jpg")
    record = captioner.record("a.jpg", "--xmp", "--tags")
    assert in_immich() == (record["caption"], ["Tom", *(tag["tag"] for tag in record["tags"])])
    assert sidecar()["Subject"] == sidecar()["TagsList"]
    edit("a.jpg.xmp", "-Description=Rex & me")
    captioner("a.jpg", "--xmp")
    assert in_immich()[0] == "Rex & me"
    captioner("a.jpg", "--undo")
    left = {
        name: value for name, value in sidecar().items() if name not in ("SourceFile", "XMPToolkit")
    }
    assert left == {"Rating": 2, "Subject": ["Tom"], "Description": "Rex & me"}


def test_a_rewrite_alone_is_no_edit():
    captioner("a.jpg", "--xmp")
    edit("a.jpg.xmp", "-Rating=2")
    edit("a.jpg.xmp", "-Rating=", "-api", "Compact=Shorthand")
    before = contents()
    captioner("a.jpg", "--xmp")
    assert contents() == before
    captioner("a.jpg", "--undo")
    assert not Path("a.jpg.xmp").exists()


def test_both_names_are_kept_up_where_the_short_one_exists():
    edit("a.xmp", "-Rating=4", "-Subject=holiday")
    before = sidecar("a.xmp")
    captioner("a.jpg", "--xmp", *SAY)
    for found in (sidecar("a.xmp"), sidecar("a.jpg.xmp")):
        assert (found["Rating"], found["Subject"][0], found["Description"]) == (4, "holiday", SAID)
    captioner("a.jpg", "--undo")
    assert sidecar("a.xmp") == before and not Path("a.jpg.xmp").exists()


@pytest.mark.parametrize("typed", ["", "<rdf:li>Tom</rdf:li>"])
def test_a_sidecar_of_the_first_release_is_taken_over(typed):
    edit("a.jpg", "-XMP:Rating=5")
    Path("a.jpg.xmp").write_bytes(FIRST_RELEASE.format(typed).encode())
    captioner("a.jpg", "--xmp", *SAY)
    assert sidecar()["Rating"] == 5
    shutil.copyfile(SAMPLES / "coffee.jpg", "a.jpg")
    captioner("a.jpg", "--xmp")
    description, tags = in_immich()
    assert description != SAID and "cat" not in tags and ("Tom" in tags) == bool(typed)


def test_a_dry_run_says_what_it_would_write_and_writes_nothing():
    flags = [
        "--xmp",
        "--sidecars",
        "-o",
        "c.json",
        "--html",
        "v",
        "--heatmaps",
        "h",
        "--resume",
        *SAY,
    ]
    before = contents()
    said = captioner("a.jpg", *flags, "--dry-run").stderr
    assert contents() == before and [path.name for path in Path().iterdir()] == ["a.jpg"]
    for start in (
        f"a.jpg.xmp: would be written: {SAID}",
        f"a.txt: would be written: {SAID}",
        "c.json: would",
    ):
        assert start in said
    captioner("a.jpg", *flags)
    before = contents()
    assert "a.jpg.xmp" not in captioner("a.jpg", *flags, "--dry-run").stderr
    assert "a.jpg.xmp: would be removed" in captioner("a.jpg", "--undo", "--dry-run").stderr
    assert contents() == before


@pytest.mark.parametrize(
    "text", ["notes", START + ">", f'<!DOCTYPE x [<!ENTITY a "b">]>{START}>{END}']
)
def test_what_is_not_xmp_is_left_alone(text):
    Path("a.jpg.xmp").write_text(text)
    for flags in (["--xmp", "--overwrite"], ["--undo"]):
        assert "is left alone" in captioner("a.jpg", *flags, status=1).stderr
    assert Path("a.jpg.xmp").read_text() == text


@pytest.mark.parametrize("order", ["<", ">"])
def test_a_cameras_comment_in_utf16_reaches_the_sidecar(cli, order):
    comment, exif = "Zoë, 猫 and 🐈", Image.Exif()
    exif.endian = order
    encoding = "utf-16-le" if order == "<" else "utf-16-be"
    broken = f"{comment}\ud83d!".encode(encoding, "surrogatepass")
    exif.get_ifd(0x8769)[0x9286] = b"UNICODE\0" + broken
    Image.open(CAT).save("a.jpg", exif=exif)
    cli("a.jpg", "--xmp")
    assert f">{comment}<" in Path("a.jpg.xmp").read_text("utf-8")
