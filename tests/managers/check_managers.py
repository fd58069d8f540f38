"""What digiKam and darktable show of a library, before and after its sidecars are written.

`make test-managers` runs this file, whose name keeps it out of the other targets."""

import shutil

import pytest

from tests.helpers import DEFAULT, Command
from tests.managers.programs import Darktable, Digikam
from tests.report.library import PHOTOS, SAID, SAY, add_released_sidecars, edit, make_library

captioner = Command(DEFAULT)


# What a person wrote, and the manager shows only once it is in a.jpg.xmp.
REVEALED = {
    Digikam: {
        *(("latin.jpg", "rating"), ("latin.jpg", "tags")),  # it rejects XMP that is not UTF-8
        ("exported.jpg", "credit"),  # from Exif
    },
    Darktable: {
        *(("latin.jpg", "rating"), ("latin.jpg", "tags")),
        *(("iptc.tif", "title"), ("iptc.tif", "credit")),
        ("short.jpg", "date"),  # from short.xmp
    },
}
# Some of what release e2d3e5e changed, which shows that the comparison can fail.
HARMED = {
    Digikam: {("stale.jpg", "orientation"), ("xmp-turned.jpg", "orientation")},
    Darktable: {("exported.jpg", "tags"), ("long.jpg", "tags")},
}


@pytest.fixture(scope="module", params=[Digikam, Darktable])
def manager(request, tmp_path_factory):
    return request.param(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="module")
def stages(tmp_path_factory):
    """One library at each stage, side by side, so that a manager starts only once for them."""
    root = tmp_path_factory.mktemp("stages")
    make_library(root / "before")
    for stage in ("after", "undone", "released", "repaired", "edited", "followed"):
        shutil.copytree(root / "before", root / stage)
    for stage in ("released", "repaired"):
        add_released_sidecars(root / stage)
    captioner(*(root / name for name in ("after", "undone", "repaired", "followed")), "--xmp", *SAY)
    captioner(root / "undone", "--undo")
    for stage in ("edited", "followed"):
        edit(root / stage / "exported.jpg", "-P", "-XMP:Rating=1", "-XMP:Description=Mine")
        edit(root / stage / "exported.jpg", "-P", "-HierarchicalSubject+=Pets|Rex")
        edit(root / stage / "short.xmp", "-Rating=2", "-Subject+=Spain")
    captioner(root / "followed", "--xmp", *SAY)
    return root


@pytest.fixture(scope="module")
def shown(manager, stages):
    photos = manager.load(stages)
    assert len(photos) == len(PHOTOS) * len(list(stages.iterdir()))
    return lambda stage: {name: photos[f"{stage}/{name}"] for name in PHOTOS}


def with_ours(photos, library):
    """What they should show: the same, with our tags, and our caption where there was none."""
    records = captioner.records(*(library / name for name in photos), "--tags", *SAY)
    wanted = {}
    for (name, fields), record in zip(photos.items(), records, strict=True):
        tags = {tag["tag"] for tag in record["tags"]}
        assert "cat" in tags
        is_described = fields["description"] - {"OLYMPUS DIGITAL CAMERA"}
        ours = {"tags": fields["tags"] | tags} | ({} if is_described else {"description": {SAID}})
        wanted[name] = fields if name == "described.jpg" else fields | ours
    return wanted


def differences(found, wanted):
    return {
        (name, field): (found[name][field], value)
        for name, fields in wanted.items()
        for field, value in fields.items()
        if found[name][field] != value
    }


def test_every_field_that_is_compared_is_read(shown):
    before = shown("before")
    for field in before["plain.jpg"]:
        assert len({frozenset(photo[field]) for photo in before.values()}) > 1 or field == "size"
    assert not [name for name, photo in before.items() if SAID in photo["description"]]
    assert before["exported.jpg"]["rating"] == {4} and "Pets/Tom" in before["exported.jpg"]["tags"]


@pytest.mark.parametrize("stage", ["after", "repaired"])
def test_captions_and_tags_appear_and_nothing_else_changes(manager, shown, stages, stage):
    changes = differences(shown(stage), with_ours(shown("before"), stages / "before"))
    assert set(changes) == REVEALED[type(manager)]
    latin = shown(stage)["latin.jpg"]
    assert latin["rating"] == {3} and latin["tags"] >= {"Café", "Holiday", "cat"}


def test_the_comparison_sees_the_harm_of_the_released_sidecars(manager, shown, stages):
    harm = differences(shown("released"), with_ours(shown("before"), stages / "before"))
    assert set(harm) >= HARMED[type(manager)]


def test_undo_leaves_what_there_was(shown):
    assert differences(shown("undone"), shown("before")) == {}


def test_later_edits_of_a_photo_and_of_its_other_sidecar_show(manager, shown, stages):
    assert shown("followed")["exported.jpg"]["description"] == {"Mine"}
    changes = differences(shown("followed"), with_ours(shown("edited"), stages / "edited"))
    assert set(changes) == REVEALED[type(manager)], changes


def test_what_a_person_saves_in_the_manager_stays(manager, stages, tmp_path):
    saved, root = tmp_path / "saved", tmp_path / "stages"
    shutil.copytree(stages / "after", saved)
    descriptions = {"plain.jpg": "Mine", "scan.jpg": "", "short.jpg": ""}
    manager.edit_and_save(saved, descriptions, {"zoned.jpg": "cat", "iptc.tif": "Home"})
    for stage in ("saved", "rerun", "reworded", "undone"):
        shutil.copytree(saved, root / stage)
    captioner(root / "rerun", root / "reworded", "--xmp", *SAY)
    captioner(root / "reworded", "--xmp", "--explain", "a cat on a blanket")
    captioner(root / "undone", "--undo")
    photos = manager.load(root)
    saved, rerun, reworded, undone = (
        {name: photos[f"{stage}/{name}"] for name in PHOTOS}
        for stage in ("saved", "rerun", "reworded", "undone")
    )
    assert "cat" not in saved["zoned.jpg"]["tags"] and "Home" not in saved["iptc.tif"]["tags"]
    assert differences(rerun, saved) == {}
    for name in PHOTOS:
        theirs = (descriptions | {"described.jpg": "Tom asleep"}).get(name)
        for stage, ours in ((saved, SAID), (reworded, "A cat on a blanket."), (undone, "")):
            wanted = {ours if theirs is None else theirs} - {""}
            assert stage[name]["description"] - {"OLYMPUS DIGITAL CAMERA"} == wanted, name
    records = captioner.records(stages / "before", "--tags", *SAY)
    ours = {tag["tag"] for record in records for tag in record["tags"]}
    for fields in saved.values():
        fields["tags"] -= ours
        del fields["description"]
    assert differences(undone, saved) == {}
