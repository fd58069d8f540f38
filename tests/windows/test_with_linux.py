"""Under Wine, Linux's build is at hand too. The two give the same bytes and share their work."""

import os
import random
import shutil
from hashlib import sha256
from pathlib import Path

import pytest
from PIL import Image, ImageOps

from tests.catalogue.conftest import find, published  # noqa: F401
from tests.catalogue.finding import EVERYTHING, MODEL, NAMES, WORDLESS, sql
from tests.helpers import CAT, DEFAULT, FIND, PROGRAM, SAMPLES, SHIPPED, add_photos, run
from tests.report.library import contents
from tests.systems import WINE

pytestmark = pytest.mark.skipif(not WINE, reason="only under Wine can Linux's build run too")
SYSTEMS = {"windows": PROGRAM.parent, "linux": Path(os.environ.get("CAPTION_LINUX", ""))}
both_ways = pytest.mark.parametrize("order", [("linux", "windows"), ("windows", "linux")], ids=str)


def on(system, *arguments, program="caption", **options):
    return run(SYSTEMS[system] / program, *arguments, **options)


def digest(path, data):
    """ISA-L packs the same pixels differently on the two systems."""
    return sha256(Image.open(path).tobytes() if path.suffix == ".png" else data).hexdigest()


def check_same_bytes(model, *flags):
    results = {}
    for system in SYSTEMS:
        shutil.copytree("p", f"{system}/p")
        printed = on(system, "-m", model, "p", "--json", "--attention", *flags, cwd=system).stdout
        files = {name: data for name, data in contents(system).items() if "resume" not in name}
        results[system] = {name: digest(Path(system, name), data) for name, data in files.items()}
        results[system]["printed"] = sha256(printed.encode()).hexdigest()
    assert '"caption"' in printed and results["windows"] == results["linux"]


@pytest.fixture
def pictures():
    shutil.copytree(SAMPLES, "p", ignore=shutil.ignore_patterns("*.md"))
    cat = Image.open(CAT)
    for kind in ("png", "webp", "tif", "gif", "bmp"):
        cat.save(f"p/猫-{kind}.{kind}")
    cat.resize((3000, 2000)).save("p/large.jpg", progressive=True)
    cat.convert("CMYK").save("p/inks.jpg")


@pytest.mark.parametrize("model", [DEFAULT, SHIPPED], ids=lambda model: model.stem)
def test_the_models_in_the_box_give_the_same_bytes(pictures, model):
    drawn = ("--heatmaps", "maps", "--heatmap-size", 48, "--save-features", "grids")
    check_same_bytes(model, "--tags", "--top", 2, "--sidecars", *drawn)


def test_a_hundred_pictures_get_the_same_bytes():
    Path("p").mkdir()
    chance, photos = random.Random(1), [Image.open(path) for path in sorted(SAMPLES.glob("*.jpg"))]
    for number in range(100):
        photo = chance.choice(photos)
        box = ImageOps.crop(photo, tuple(chance.randrange(side // 3) for side in photo.size * 2))
        box.save(f"p/{number}.jpg", quality=chance.randint(40, 95), subsampling=number % 3)
    check_same_bytes(DEFAULT, "--tags")


def test_a_translation_gives_the_same_bytes():
    shutil.copytree(SAMPLES, "p")
    check_same_bytes(DEFAULT, "--language", "de")


def test_the_kinds_of_model_that_are_pulled_give_the_same_bytes(pictures, published, tiny_smolvlm):  # noqa: F811
    for model, flags in ((published.model, ["--tags"]), (tiny_smolvlm.model, ["--style", "long"])):
        check_same_bytes(model, *flags)
        for system in SYSTEMS:
            shutil.rmtree(system)


@both_ways
@pytest.mark.parametrize("is_moved", [False, True])
def test_a_journal_goes_on_on_the_other_system(tiny, order, is_moved):
    first, second = order
    add_photos("library/p", "a.jpg", "in/猫.jpg")
    flags = ("-m", tiny.int8, "p", "--sidecars", "-o")
    on(first, *flags, "out.json", "--resume", cwd="library")
    folder = shutil.copytree("library", "copy") if is_moved else "library"
    add_photos(f"{folder}/p", "in/new.jpg")
    count = on(second, *flags, "out.json", "--resume", cwd=folder).stderr
    assert "1 captioned" in count and "2 already done" in count
    assert "3 already done" in on(first, *flags, "out.json", "--resume", cwd=folder).stderr
    on(first, *flags, "fresh.json", cwd=folder)
    assert Path(folder, "out.json").read_bytes() == Path(folder, "fresh.json").read_bytes()


@both_ways
def test_an_index_goes_on_on_the_other_system(find, order):  # noqa: F811
    def search(system):
        flags = ("-m", f"models/{MODEL}.cap", "--index-file", "index.db", *EVERYTHING, "--json")
        return on(system, WORDLESS, "p", *flags, program=FIND.name).stdout

    first, second = order
    add_photos("p", "in/猫.png")
    search(first)
    sql("UPDATE files SET record = json_set(record, '$.caption', 'Marked')", path="index.db")
    add_photos("p", "new.png")
    found = search(second)
    assert found.count("Marked") == len(NAMES) + 1 and "p/new.png" in found
    assert search(first) == found
