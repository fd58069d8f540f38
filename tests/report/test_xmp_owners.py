"""Who owns each value of an XMP sidecar, and which source wins."""

import os
import random
import shutil
from pathlib import Path

import pytest

from tests.helpers import CAT, DEFAULT, Command
from tests.image.pictures import photo
from tests.report.library import (
    PHOTOS,
    SAID,
    SAY,
    add_released_sidecars,
    contents,
    edit,
    fields_of,
    in_immich,
    make_library,
)
from tests.systems import for_tools

captioner = Command(DEFAULT)
LONG, SHORT, TAKEOUT = "a.jpg.xmp", "a.xmp", "a.jpg.supplemental-metadata.json"


@pytest.fixture(autouse=True)
def cat(in_empty_folder):
    shutil.copyfile(CAT, "a.jpg")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return make_library(tmp_path_factory.mktemp("original") / "library")


@pytest.fixture
def library(original):
    return shutil.copytree(original, Path("library"))


def write(*flags):
    return captioner("a.jpg", "--xmp", *SAY, *flags)


def values_of(path):
    return fields_of(path, "-XMP:all", "--XMPToolkit") | {"SourceFile": ""}


def changes_in_immich(library, original):
    """But for the description, and for tags that were added."""
    changes = set()
    for name in PHOTOS:
        before, after = in_immich(original / name), in_immich(library / name)
        after["tags"] = [tag for tag in before["tags"] if tag in after["tags"]]
        changes |= {(name, key) for key in before if before[key] != after[key]}
    return {change for change in changes if change[1] != "description"}


def test_immich_would_show_the_caption_and_no_other_change(library, original):
    captioner(library, "--xmp", *SAY)
    assert changes_in_immich(library, original) == set()
    descriptions = {name: in_immich(library / name)["description"] for name in PHOTOS}
    assert descriptions == dict.fromkeys(PHOTOS, SAID) | {"described.jpg": "Tom asleep"}
    written = contents(library)
    captioner(library, "--xmp", *SAY)
    assert contents(library) == written


def test_a_date_is_copied_only_where_xmp_alone_has_it_and_an_orientation_never(library):
    captioner(library, "--xmp", *SAY)
    facts = {"DateTimeOriginal", "CreateDate", "Orientation", "ImageWidth", "GPSLatitude"}
    copied = {name: facts & set(fields_of(library / f"{name}.xmp")) for name in PHOTOS[:6]}
    assert {name: found for name, found in copied.items() if found} == {
        "redated.jpg": {"DateTimeOriginal"},
        "xmp-only.png": {"DateTimeOriginal", "GPSLatitude"},
    }


def test_a_rerun_repairs_the_released_sidecars(library, original):
    fresh = shutil.copytree(library, Path("fresh"))
    add_released_sidecars(library)
    harm = {("scan.jpg", "date"), ("zoned.jpg", "date")}
    assert changes_in_immich(library, original) >= harm
    captioner(library, fresh, "--xmp", *SAY)
    for path in fresh.glob("*.xmp"):
        repaired, new = (values_of(file) for file in (library / path.name, path))
        assert repaired == new


@pytest.mark.parametrize("is_released", [False, True])
@pytest.mark.parametrize("photos_are_gone", [False, True])
def test_undo_leaves_only_what_a_person_made(library, original, is_released, photos_are_gone):
    if is_released:
        add_released_sidecars(library)
    else:
        captioner(library, "--xmp", *SAY)
    for name in PHOTOS if photos_are_gone else []:
        (library / name).unlink()
    assert "16 sidecars would be undone" in captioner(library, "--undo", "--dry-run").stderr
    captioner(library, "--undo")
    assert sorted(path.name for path in library.glob("*.xmp")) == ["long.jpg.xmp", "short.xmp"]
    for path in library.glob("*.xmp"):
        left, theirs = (values_of(file) for file in (path, original / path.name))
        if photos_are_gone:  # nothing is left to tell whether the list of tags is needed
            left.pop("TagsList")
        assert left == theirs


@pytest.mark.parametrize("flags", [["--xmp", *SAY], ["--undo"]])
def test_a_released_sidecar_that_a_person_has_edited_keeps_the_edits(library, flags):
    add_released_sidecars(library)
    edit(library / "scan.jpg.xmp", "-Rating=5")
    edit(library / "zoned.jpg.xmp", "-DateTimeOriginal=1999:01:01 00:00:00")
    edit(library / "exported.jpg.xmp", "-Title=", "-Description=")
    edit(library / "turned.jpg", "-XMP:Rating=2")
    captioner(library, *flags)
    scan = in_immich(library / "scan.jpg")
    assert (scan["date"], scan["Rating"]) == ("1987:06:05 12:00:00", 5)
    assert in_immich(library / "zoned.jpg")["date"] == "1999:01:01 00:00:00"
    exported = fields_of(library / "exported.jpg.xmp")
    assert exported["Rating"] == 4 and not {"Title", "Description"} & set(exported)
    if "--xmp" in flags:
        assert fields_of(library / "turned.jpg.xmp")["Rating"] == 2


def test_a_released_copy_outlives_the_file_that_it_came_from(library):
    add_released_sidecars(library)
    (library / "short.xmp").unlink()
    for flags in (["--xmp", *SAY], ["--undo"]):
        captioner(library / "short.jpg", *flags)
        shown = in_immich(library / "short.jpg")
        assert (shown["Rating"], shown["date"]) == (5, "2001:02:03 04:05:06")
        assert "Trip" in fields_of(library / "short.jpg.xmp")["Subject"]


def test_the_released_record_of_an_overwrite_still_holds():
    edit("a.jpg", "-XMP:Description=Mine")
    shutil.copyfile(Path(__file__).parent / "released/overwritten.jpg.xmp", LONG)
    write()
    assert in_immich("a.jpg")["description"] == SAID
    edit("a.jpg", "-XMP:Description=Mine again")
    write()
    assert in_immich("a.jpg")["description"] == "Mine again"


@pytest.mark.parametrize("deletion", ["-Description=", "-Description^="])
def test_a_deleted_description_returns_only_with_overwrite(deletion):
    write()
    edit(LONG, deletion)
    for words in ("a cat on a bed", "a dog"):
        assert "1 existing sidecars kept" in captioner("a.jpg", "--xmp", "--explain", words).stderr
        assert not in_immich("a.jpg")["description"]
    write("--overwrite")
    assert in_immich("a.jpg")["description"] == SAID


def test_our_keywords_join_a_hierarchy_since_darktable_reads_nothing_else():
    edit(LONG, "-HierarchicalSubject=Pets|Tom")
    write()
    assert fields_of(LONG)["HierarchicalSubject"][:2] == ["Pets|Tom", "cat"]


def test_a_copy_outlives_the_file_that_it_came_from():
    edit("a.jpg", "-XMP:Title=First")
    edit(SHORT, "-Rating=4")
    write()
    Path(SHORT).unlink()
    write()
    edit("a.jpg", "-XMP:Title=Second")
    write()
    captioner("a.jpg", "--undo")
    assert (fields_of(LONG)["Rating"], fields_of(LONG)["Title"]) == (4, "Second")


def test_our_values_are_still_ours_once_a_manager_has_saved_them_into_the_photo():
    write()
    packet = f"-XMP<={for_tools(LONG)}"
    edit("a.jpg", packet)
    edit("a.jpg", f"-EXIF:ImageDescription={SAID}", f"-EXIF:UserComment={SAID}")
    for _ in range(2):
        captioner("a.jpg", "--xmp", "--explain", "a dog")
        assert in_immich("a.jpg")["description"] == "A dog." and SAID not in Path(LONG).read_text()


def test_a_photo_whose_xmp_cannot_be_read_is_not_hidden():
    photo().save("a.jpg", xmp=b"<x:xmpmeta><rdf:RDF><rdf:Description></x:xmpmeta>")
    assert "XMP is not well-formed" in captioner("a.jpg", "--xmp", status=1).stderr
    assert not Path(LONG).exists()
    write("--overwrite")
    assert in_immich("a.jpg")["description"] == SAID


def test_a_dry_run_names_the_description_that_wins():
    edit("a.jpg", "-EXIF:ImageDescription=In the photo")
    assert "is kept: In the photo\n" in write("--dry-run").stderr
    edit(SHORT, "-Description=In a sidecar")
    Path("a.txt").write_text("In a text\n")
    said = write("--dry-run", "--sidecars").stderr
    assert "is kept: In a sidecar\n" in said and "is kept: In a text\n" in said


class Person:
    """Edits one photo's metadata in every place, and knows what its sidecar should then show."""

    def __init__(self, chooser):
        self.chooser, self.step = chooser, 0
        self.labels, self.descriptions, self.keywords = {}, {}, {}
        self.removed, self.has_removed_caption, self.date = set(), False, None

    def fresh(self, word):
        self.step += 1
        return f"{word}{self.step}"

    def label(self):
        place = self.chooser.choice(["a.jpg", SHORT, LONG])
        self.labels[place] = self.fresh("label")
        edit(place, f"-XMP:Label={self.labels[place]}")

    def unlabel_source(self):
        for place in self.chooser.sample(["a.jpg", SHORT], 1):
            if self.labels.pop(place, None):
                edit(place, "-XMP:Label=")

    def describe(self):
        place, text = self.chooser.choice(["a.jpg", TAKEOUT, SHORT, LONG]), self.fresh("text")
        if place == TAKEOUT:
            Path(place).write_text(f'{{"title": "a.jpg", "description": "{text}"}}')
        else:
            self.has_removed_caption |= self.holds_caption(place)
            edit(place, f"-XMP:Description={text}")
        self.descriptions[place] = text

    def undescribe_photo(self):
        if self.descriptions.pop("a.jpg", None):
            edit("a.jpg", "-XMP:Description=")

    @staticmethod
    def holds_caption(place):
        return Path(place).exists() and fields_of(place).get("Description", "").startswith("A ")

    def remove_caption(self):
        place = self.chooser.choice([SHORT, LONG])
        if self.holds_caption(place):
            edit(place, self.chooser.choice(["-Description=", "-Description^="]))
            self.has_removed_caption = True

    def add_keyword(self):
        places = [("a.jpg", "XMP:Subject"), ("a.jpg", "IPTC:Keywords"), (SHORT, "Subject")]
        place, field = self.chooser.choice([*places, (LONG, "Subject"), (LONG, "TagsList")])
        keyword = self.fresh("keyword")
        self.keywords[keyword] = place, field
        edit(place, f"-{field}+={keyword}")

    def take_back_keyword(self):
        for keyword in self.chooser.sample(sorted(self.keywords), len(self.keywords) > 0):
            place, field = self.keywords.pop(keyword)
            edit(place, f"-{field}-={keyword}")

    def remove_tag(self):
        """Be it ours, a copy or their own, as Immich would."""
        tags = fields_of(LONG).get("TagsList", [])
        for tag in self.chooser.sample(tags, len(tags) > 0):
            edit(LONG, f"-TagsList-={tag}")
            self.removed.add(tag)

    def redate(self):
        self.date = f"{self.chooser.randint(1950, 2020)}:01:02 03:04:05"
        edit("a.jpg", f"-EXIF:DateTimeOriginal={self.date}", "-XMP:CreateDate=2024:01:01 00:00:00")

    def rewrite(self):
        edit(LONG, "-Marked=true")
        edit(LONG, "-Marked=", "-api", "Compact=Shorthand")

    def check(self, record):
        def winner(values):
            return next((values[at] for at in (LONG, SHORT, TAKEOUT, "a.jpg") if at in values), "")

        shown, ours = in_immich("a.jpg"), {tag["tag"] for tag in record["tags"]}
        caption = "" if self.has_removed_caption else record["caption"]
        assert (shown["description"] or "") == (winner(self.descriptions) or caption)
        assert fields_of(LONG).get("Label", "") == winner(self.labels)
        lists = fields_of(LONG)
        keywords = lists.get("TagsList") or set(lists.get("Subject", [])) - self.removed
        assert set(keywords) == {*self.keywords, *ours} - self.removed
        assert shown["date"] == self.date
        if Path(SHORT).exists():
            wanted = self.descriptions.get(SHORT, "" if self.descriptions else caption)
            assert fields_of(SHORT).get("Description", "") == wanted

    def check_what_they_typed(self):
        for field, values in (("Label", self.labels), ("Description", self.descriptions)):
            for place in values.keys() - {TAKEOUT}:
                assert fields_of(place)[field] == values[place]
        for keyword in self.keywords.keys() - self.removed:
            assert keyword.encode() in Path(self.keywords[keyword][0]).read_bytes()


EDITS = """label label unlabel_source describe undescribe_photo remove_caption add_keyword
    add_keyword add_keyword take_back_keyword remove_tag redate rewrite""".split()


@pytest.mark.parametrize("seed", range(int(os.environ.get("SIDECAR_SEEDS", 6))))
def test_random_runs_and_a_persons_edits_in_each_place(seed):
    chooser = random.Random(seed)
    person, wordings = Person(chooser), ["a cat on a bed", "a dog on a couch"]
    for _ in range(10):
        flags = ("--xmp", "--tags", "--explain", chooser.choice(wordings))
        flags += ("--min-tag", chooser.choice([0.05, 0.05, 1]))
        photo_before = Path("a.jpg").read_bytes()
        person.check(captioner.record("a.jpg", *flags))
        person.check_what_they_typed()
        written = contents()
        captioner("a.jpg", *flags)
        assert contents() == written and written["a.jpg"] == photo_before
        for name in chooser.sample(EDITS, chooser.randint(1, 3)):
            getattr(person, name)()
    captioner(".", "--undo")
    person.check_what_they_typed()
    left = "".join(path.read_text() for path in Path().glob("*.xmp"))
    assert not [
        word for word in ("<caption:", " caption:", "A cat", "A dog", ">cat<") if word in left
    ]
