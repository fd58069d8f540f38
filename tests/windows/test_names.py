"""The ways in which people on Windows name their files."""

import json
import os
import shutil
import unicodedata
from pathlib import Path

import pytest

from tests.helpers import CAT, PROGRAM, Command, add_photos, read_lines, run

SCRIPTS = ["é", unicodedata.normalize("NFD", "ö"), "кот", "猫", "قطة", "बिल्ली", "🐈"]


def files_of(records):
    return [record["file"] for record in records]


def captions_of(records):
    return [(record["caption"], record["confidence"]) for record in records]


def verbatim(path):
    """Windows takes such a path as it is, however long, and whatever its names."""
    return Path(f"\\\\?\\{Path.cwd()}\\{Path(path)}")


def on_share(path):
    drive, rest = os.path.splitdrive(os.path.abspath(path))
    return f"\\\\localhost\\{drive[0]}${rest}"


def check_every_output(cli, photos, out):
    """Takes one photo, a.jpg, through a folder run and a resumed one."""
    flags = ["-o", f"{out}\\c.jsonl", "--sidecars", "--xmp", "--resume", "--max-words", 2]
    flags += ["--heatmaps", f"{out}\\maps", "--heatmap-size", 16, "--html", f"{out}\\page"]
    assert "1 captioned" in cli(photos, *flags).stderr
    assert "1 already done" in cli(photos, *flags).stderr


def check_written(photos, out):
    (record,) = read_lines(out / "c.jsonl")
    assert (photos / "a.txt").read_text() == record["caption"] + "\n"
    assert record["caption"] in (photos / "a.jpg.xmp").read_text()
    assert (out / "maps/a.jpg/sheet.png").exists() and (out / "page/index.html").exists()


def test_names_in_any_script_are_read_from_arguments_lists_and_folders(cli):
    names = sorted(f"{word}/{word}.jpg" for word in SCRIPTS)
    add_photos(".", *names)
    records = cli.records(".")
    assert files_of(records) == [f"./{name}" for name in names]
    Path("список.txt").write_text("\n".join(names), "utf-8-sig")
    for given in (cli.records(*names), cli.records("--files-from", "список.txt")):
        assert files_of(given) == names and captions_of(given) == captions_of(records)


def test_outputs_models_and_the_programs_own_folder_may_be_in_any_script(tiny):
    folder = Path(" ".join(SCRIPTS))
    add_photos(folder / "p", "a.jpg")
    model = shutil.copy(tiny.int8, folder / "模型.cap")
    check_every_output(Command(model), folder / "p", folder)
    check_written(folder / "p", folder)

    shutil.copytree(PROGRAM.parent, folder / "bin", ignore=shutil.ignore_patterns("tests"))
    (folder / "models").mkdir()
    shutil.copy(tiny.int8, folder / "models/mine.cap")
    shutil.copy(CAT, "cat.jpg")
    moved = (folder / "bin" / PROGRAM.name).absolute()
    done = run(moved, "-m", "mine", "cat.jpg", "--xmp", env={"PATH": ""})
    assert done.stdout == Command(model)(CAT).stdout and Path("cat.jpg.xmp").exists()


def test_every_spelling_of_a_path_is_one_photo(cli):
    add_photos(".", "p/a.jpg")
    whole = os.path.abspath("p/a.jpg")
    spellings = ["p\\a.jpg", ".\\p/a.jpg", "P\\A.JPG", "p\\..\\p\\\\a.jpg", "p\\", whole]
    spellings += [whole.lower(), whole.replace("\\", "/"), whole[2:], f"{whole[:2]}p\\a.jpg"]
    spellings += [verbatim("p/a.jpg")]
    expected = captions_of(cli.records("p/a.jpg"))
    add_photos("q", "b.jpg")  # only a run with a folder ends with a count
    cli("p/a.jpg", "q", "-o", "out.jsonl")
    for spelling in spellings:
        assert captions_of(cli.records(spelling)) == expected, spelling
        count = cli(spelling, "q", "-o", "OUT.JSONL", "--resume").stderr
        assert "2 already done" in count, spelling
    assert len(read_lines("out.jsonl")) == 2


def test_a_folder_that_the_shell_completed_is_found(cli):
    """PowerShell 5 turns '.\\my photos\\' into this, in which the backslash escapes the quote."""
    add_photos("my photos", "a.jpg")
    assert len(cli.records('.\\my photos"')) == 1


def test_photos_on_two_drives_get_outputs_inside_the_folder(cli):
    add_photos(".", "cat.jpg")
    records = cli.records(CAT, Path("cat.jpg").absolute(), "--save-features", "grids")
    assert len(records) == len(list(Path("grids").rglob("cat.jpg.npy"))) == 2


def test_a_share(cli):
    add_photos("p", "a.jpg")
    check_every_output(cli, on_share("p"), on_share("out"))
    check_written(Path("p"), Path("out"))


def test_a_path_of_far_more_than_260_characters(cli):
    deep = Path(*["a long name " * 8 + "猫"] * 6)
    add_photos(verbatim(deep / "p"), "a.jpg")
    check_every_output(cli, deep / "p", deep / "out")
    check_written(verbatim(deep / "p"), verbatim(deep / "out"))


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("*.jpg", ["[1].jpg", "a.jpg", "b.JPG", "猫.jpg"]),
        ("?.jpg", ["a.jpg", "b.JPG", "猫.jpg"]),
        ("[1].jpg", ["[1].jpg"]),
        ("p\\*.png", ["p/c.png"]),
        ("*\\d.jpg", ["p/d.jpg", "q/d.jpg"]),
        ("q*", ["q/d.jpg"]),
    ],
)
def test_wildcards_are_expanded(cli, pattern, expected):
    add_photos(".", "a.jpg", "b.JPG", "[1].jpg", "猫.jpg", "e.jpgx")
    add_photos(".", "p/c.png", "p/d.jpg", "q/d.jpg")
    assert files_of(cli.records(pattern)) == expected


def test_a_wildcard_that_matches_nothing_is_named(cli):
    assert "*.jpg: No such file" in cli.refusal("*.jpg", status=1)


def test_only_inputs_have_wildcards(cli):
    add_photos(".", "dog1", "p/a.jpg", "p/b.png")
    assert cli("p/a.jpg", "--explain", "dog?").stdout == cli("p/a.jpg", "--explain", "dog").stdout
    cli("p/a.jpg", "--sidecars", "--prefix", "*")
    assert Path("p/a.txt").read_text().startswith("*, ")


def test_an_output_cannot_replace_an_input_by_another_case(cli):
    add_photos(".", "a.jpg")
    Path("list.txt").write_text("a.jpg\n")
    assert "replace the list" in cli.refusal("--files-from", "list.txt", "-o", "LIST.TXT", status=2)


def test_photos_whose_stems_differ_only_in_case_do_not_share_a_sidecar(cli):
    add_photos("p", "a.jpg", "A.png")
    assert cli("p", "--sidecars", status=1).stderr.count("gets no sidecar") == 2
    assert list(Path("p").glob("*.txt")) == []


def test_any_word_can_name_a_heatmap(tiny_smolvlm):
    text = 'con nul at 10:30 a/b c\\d <e> "f" g|h i*j why?'
    flags = ("--explain", text, "--heatmaps", "maps", "--heatmap-size", 16)
    words = Command(tiny_smolvlm.model).record(CAT, *flags)["words"]
    maps = sorted(Path("maps/cat.jpg").glob("[0-9]*"))
    assert len(maps) == len(words) >= len(text.split()) and maps[0].name == "01-con.png"
    assert all(path.suffix == ".png" and path.stat().st_size for path in maps)


def test_photos_named_like_devices_are_files(cli):
    """Other systems make such files, on a share or a memory card."""
    add_photos(verbatim("p"), "aux.jpg", "con.jpg")
    cli("p", "--sidecars", "--heatmaps", "maps", "--heatmap-size", 16, timeout=60)
    for stem in ("aux", "con"):
        assert verbatim(f"p/{stem}.txt").stat().st_size
        assert verbatim(f"maps/{stem}.jpg/sheet.png").exists()
    for folder in ("p", "maps"):
        shutil.rmtree(verbatim(folder))


def test_nul_swallows_an_output(cli):
    assert cli(CAT, "-o", "NUL", "--json").stdout == "" and os.listdir() == []


def test_the_cache_is_under_localappdata(tiny_siglip):
    local = Path("Пользователь/AppData/Local").absolute()
    local.mkdir(parents=True)
    env = {"LOCALAPPDATA": str(local), "CAPTION_MODELS": str(tiny_siglip.kits)}
    run(PROGRAM, "--pull", "tiny", "--from", tiny_siglip.published, env=env)
    assert (local / "caption/models/tiny.cap").read_bytes() == tiny_siglip.model.read_bytes()
    done = run(PROGRAM, "-m", "tiny", CAT, "--json", env={"LOCALAPPDATA": str(local)})
    assert json.loads(done.stdout) == Command(tiny_siglip.model).records(CAT)
