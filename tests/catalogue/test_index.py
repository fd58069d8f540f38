"""The index does only what has changed, and comes through whatever happens to it."""

import os
import random
import shutil
import sqlite3
import subprocess
import time
from pathlib import Path

import pytest
from PIL import Image, ImageDraw, ImageFont

from tests.catalogue.finding import (
    EVERYTHING,
    MODEL,
    NAMES,
    WORDLESS,
    ids,
    index_file,
    install_model,
    install_strict_model,
    mark_captions,
    marked,
    sql,
)
from tests.helpers import FIND, ROOT, Command, add_photos, picture
from tests.systems import WINDOWS, needs_tesseract

PATHS = {f"p/{name}" for name in NAMES}
CAPTION = Command(MODEL)


def listing(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_it_lies_in_the_cache_and_can_be_deleted(find):
    before = listing("p")
    found = find.all()
    assert listing("p") == before
    assert WINDOWS or index_file().parent.stat().st_mode & 0o77 == 0
    shutil.rmtree("cache")
    assert find.all("p", "--index-file", "mine.db") == found and not Path("cache").exists()
    assert find.all() == found


def test_only_what_changed_is_captioned_again(find):
    find.all()
    mark_captions()
    add_photos("p", "new.png")
    picture(99).save("p/0.png")
    os.remove("p/1.png")
    os.utime("p/2.png", (1e9, 1e9))
    assert set(find.all("p", "--no-rescan")) == PATHS
    found = find.all()
    assert set(found) == PATHS - {"p/1.png"} | {"p/new.png"}
    assert marked(found) == PATHS - {"p/0.png", "p/1.png"}


def test_a_moved_photo_keeps_its_id_and_a_copy_gets_another(find):
    find.all()
    mark_captions()
    before = ids()
    Path("q").mkdir()
    for old, new in [("p/0.png", "q/far.png"), ("p/1.png", "x"), ("p/2.png", "p/1.png")]:
        os.rename(old, new)
    os.rename("x", "p/2.png")
    shutil.copy("p/3.png", "p/copy.png")
    found = find.all("q") | find.all("p")
    assert marked(found) == set(found) and len(found) == 7
    after = ids()
    assert [after[path] for path in ("q/far.png", "p/2.png", "p/1.png", "p/3.png")] == [
        before[f"p/{name}"] for name in NAMES[:4]
    ]
    assert after["p/copy.png"] > max(before.values())


def test_photos_that_are_away_for_a_while_are_remembered_for_30_days(find):
    find.all()
    mark_captions()
    for days, remembered in [(29, PATHS), (31, set())]:
        os.rename("p", "unplugged")
        os.mkdir("p")
        assert "no photos" in find.refusal("a", "p", status=1)
        sql("UPDATE files SET gone = gone - ?", days * 86400)
        find("a", "p", status=1)
        os.rmdir("p")
        os.rename("unplugged", "p")
        assert marked(find.all()) == remembered
    assert sql("SELECT count(*) FROM vectors") == [(len(NAMES),)]


def test_any_history_gives_what_a_fresh_index_does(find):
    rng = random.Random(0)
    for step in range(8):
        for _ in range(4):
            old = rng.choice(sorted(Path("p").rglob("*.png")))
            new = Path("p", rng.choice(["", "dog"]), f"{rng.randrange(8)}.png")
            new.parent.mkdir(exist_ok=True)
            action = rng.randrange(5)
            if action == 0:
                old.replace(new)
            elif action == 1 and old != new:
                shutil.copy(old, new)
            elif action == 2:
                old.with_suffix(".txt").write_text(rng.choice(["a dog", "Tom", ""]))
            else:
                picture(rng.randrange(4)).save(new)
        query = ("dog Tom", "p", *EVERYTHING)
        assert find.records(*query) == find.records(*query, "--index-file", f"fresh{step}")


def test_a_broken_file_is_named_once_and_fails_nothing(find):
    Path("p/broken.jpg").write_bytes(b"\xff\xd8\xff not a photo")
    Path("p/0.png.xmp").write_text("<x:xmpmeta")
    messages = find(WORDLESS, "p", *EVERYTHING).stderr
    assert "p/broken.jpg: " in messages and "p/0.png: 0.png.xmp " in messages
    assert find(WORDLESS, "p", *EVERYTHING).stderr == "" and set(find.all()) == PATHS
    picture(7).save("p/broken.jpg")
    assert "p/broken.jpg" in find.all()


def start(*flags):
    command = [FIND, WORDLESS, "p", *map(str, EVERYTHING), "-q", *flags]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def rows_so_far():
    try:
        return len(ids())
    except (ValueError, sqlite3.OperationalError):  # it is not made yet
        return 0


def test_a_killed_run_loses_nothing_that_it_finished(find):
    add_photos("p", *(f"more{index}.png" for index in range(120)))
    process = start("-j1")
    while rows_so_far() == 0 and process.poll() is None:
        time.sleep(0.002)
    process.kill()
    process.communicate()
    assert sql("PRAGMA integrity_check") == [("ok",)]
    finished = set(ids())
    mark_captions()
    found = find.all()
    assert len(found) == 126 and marked(found) == finished != set()


def test_runs_at_once_all_find_the_same(find):
    add_photos("p", *(f"more{index}.png" for index in range(24)))
    processes = [start() for _ in range(4)]
    outputs = {process.communicate() for process in processes}
    assert outputs == {(find(WORDLESS, "p", *EVERYTHING, "--index-file", "alone").stdout, "")}
    assert len(ids()) == sql("SELECT count(*) FROM vectors")[0][0] == 30


def test_an_index_knows_its_model_and_version(find, published):
    named = ("a", "p", *EVERYTHING, "--index-file", "mine.db")
    find(*named)
    find.all()
    mark_captions()
    install_model(published, shift=0)
    assert f"another version of {MODEL} made this index" in find.refusal(*named, status=2)
    assert marked(find.all()) == set()
    sql("PRAGMA user_version = 2", path="mine.db")
    assert "newer release" in find.refusal(*named, status=2)


def test_a_file_that_is_no_index_is_left_alone(find):
    sql("CREATE TABLE accounts(name)", path="theirs.db")
    for path, cause in [("theirs.db", "not an index"), ("p/0.png", "not a database")]:
        before = Path(path).read_bytes()
        assert cause in find.refusal("a", "p", "--index-file", path, status=2)
        assert Path(path).read_bytes() == before
    assert "no/such.db" in find.refusal("a", "p", "--index-file", "no/such.db", status=2)


@pytest.mark.parametrize(
    "damage", ["UPDATE vectors SET bytes = x'00'", "UPDATE files SET record = '['", None]
)
def test_a_damaged_index_says_so(find, damage):
    find.all()
    if damage:
        sql(damage)
    else:
        os.truncate(index_file(), 40000)
    assert "damaged; delete it" in find.refusal("a", "p", *EVERYTHING, status=2)


def test_a_folder_run_fills_it(find, tiny):
    expected = find.all("p", "--index-file", "alone")
    assert CAPTION("p", "--index").stdout == CAPTION("p").stdout
    assert find.all("p", "--no-rescan") == expected
    mark_captions()
    Path("p/0.txt").write_text("Mine")
    assert marked(find.all()) == PATHS - {"p/0.png"}

    other = {
        record["file"]: record["caption"] for record in Command(tiny.int8).records("p", "--index")
    }
    for path, record in find.all().items():
        assert record["score"] == expected[path]["score"]
        assert record["caption"] == ("Mine" if path == "p/0.png" else other[path])


def test_a_resumed_run_does_what_the_index_lacks(find):
    CAPTION("p", "-o", "out.json")
    flags = ("p", "-o", "out.json", "--resume", "--index")
    assert "6 captioned" in CAPTION(*flags).stderr
    assert "0 captioned" in CAPTION(*flags).stderr and set(ids()) == PATHS
    assert "whole photo" in CAPTION.refusal("p", "--index", "--region", "0,0,1,0.5", status=2)


@needs_tesseract
def test_print_that_was_read_is_found(find, published):
    install_strict_model(published)
    page = Image.new("RGB", (600, 120), "white")
    font = ImageFont.truetype(ROOT / "src/report/assets/labels.ttf", 48)
    ImageDraw.Draw(page).text((30, 30), "Plumbing invoice 4711", "black", font)
    Path("q").mkdir()
    page.save("q/page.png")
    assert find.records("invoice 4711", "q", status=1) == []
    assert (
        find.paths("invoice 4711", "q", "--read") == find.paths("plumbing", "q") == ["q/page.png"]
    )
