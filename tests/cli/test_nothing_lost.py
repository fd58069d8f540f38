"""No finished caption, and no byte that a person wrote, goes missing."""

import json
import os
import random
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from tests.helpers import PROGRAM, add_photos, picture, run
from tests.systems import WINDOWS, file_size_limit, needs_fifo, needs_sh


@pytest.fixture(autouse=True)
def photos(in_empty_folder):
    for folder in "pq":
        add_photos(f"library/{folder}", *(f"{folder}{index}.jpg" for index in range(4)))
    os.chdir("library")


def stop_early(output):
    """A run's writes fail as soon as the journal has grown a little."""
    journal = output.with_name(f".{output.name}.resume")
    size = (journal.stat().st_size if journal.exists() else 0) + 900
    return file_size_limit(size)


def captioned(output, start="."):
    records = json.loads(Path(output).read_text())
    return {Path(start, record["file"]).resolve() for record in records if "caption" in record}


@pytest.mark.parametrize("seed", range(6))
def test_random_runs_stops_edits_moves_and_changes_of_folder(cli, seed):
    chooser, root = random.Random(seed), Path.cwd()
    os.chdir("..")  # Windows cannot rename a folder that a process is in
    finished, edits = set(), []  # photos, relative to the library
    for step in range(20):
        output, action = (
            root / "c.json",
            chooser.choice("resume resume stop fresh edit move".split()),
        )
        start, folder = root / chooser.choice(".pq"), root / chooser.choice("pq")
        command = (os.path.relpath(folder, start), "-o", os.path.relpath(output, start))
        own = {photo.relative_to(root) for photo in folder.iterdir()}
        if action == "edit" and output.exists():
            edits.append(f"edit {step}.")
            output.write_text(output.read_text() + edits[-1])
        elif action == "move":
            root = root.rename(root.with_name(f"library-{step}"))
        elif action == "stop" and WINDOWS:
            continue  # it has no limit on the size of files
        elif action == "stop":
            flags = chooser.choice([[], ["--beam", 2]]) if output.exists() else []
            cli(*command, *flags, cwd=start, status=1, preexec_fn=stop_early(output))
        elif action != "edit":
            cli(*command, *["--resume"] * (action == "resume"), cwd=start)
            finished = own | finished if action == "resume" else own
            present = {photo.relative_to(root) for photo in captioned(output, start)}
            assert present >= finished if action == "resume" else present == finished
            finished = present
        kept = "".join(path.read_text() for path in root.glob("c.json*"))
        assert [edit for edit in edits if edit not in kept] == []


def test_a_released_journals_paths_are_found_from_another_folder(cli):
    cli("p", "-o", "c.json")
    journal = Path(".c.json.resume")
    lines = journal.read_text().splitlines(keepends=True)
    journal.write_text("".join(line for line in lines if "from_absolute" not in line))
    cli(".", "-o", "../c.json", "--resume", cwd="q")
    assert len(captioned("c.json", "q")) == 8


def test_the_viewer_keeps_its_thumbnails_from_another_folder(cli):
    cli("p", "--html", "page")
    cli(".", "--html", "../page", "--resume", cwd="q")
    listed = Path("page/photos.js").read_text()
    assert [path.stem in listed for path in Path("page/thumbnails").glob("*.jpg")] == [True] * 8


def test_two_runs_cannot_write_one_viewer(cli):
    add_photos("p", *(f"more{index}.jpg" for index in range(60)))
    command = [*cli.start, "p", "--html", "page", "--json", "--attention"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as first:  # it stalls on a full pipe
        try:
            while not list(Path().glob("page/.caption-*")):
                assert first.poll() is None
                time.sleep(0.01)
            assert "another run" in cli.refusal("q", "--html", "page", "-o", "b.json", status=1)
        finally:
            first.kill()


@pytest.mark.parametrize("name", ["index.html", "viewer.js"])
def test_a_persons_own_page_is_not_replaced(cli, name):
    Path(name).write_text("mine")
    assert "is not the viewer's" in cli.refusal("p", "--html", ".", status=1)
    assert Path(name).read_text() == "mine"


def test_the_list_of_files_is_not_replaced(cli):
    Path("l.txt").write_text("p/p0.jpg\n")
    assert "replace the list" in cli.refusal("--files-from", "l.txt", "-o", "./l.txt", status=2)


@needs_sh
def test_messages_do_not_land_in_files_when_streams_are_closed(tiny):
    Path("p/broken.jpg").touch()
    run("sh", "-c", '"$0" -m "$1" p -o c.json <&- >&- 2>&-', PROGRAM, tiny.int8, status=1)
    assert len(captioned("c.json")) == 4 and "caption:" not in Path(".c.json.resume").read_text()
    run("sh", "-c", '"$0" -m "$1" p/p0.jpg >&-', PROGRAM, tiny.int8, status=1)


@pytest.mark.skipif(WINDOWS or os.geteuid() != 0, reason="only Unix's root can give a file away")
def test_a_sidecar_keeps_its_owner(cli):
    sidecar = Path("p/p0.txt")
    sidecar.write_text("mine")
    os.chown(sidecar, 1234, 5678)
    cli("p/p0.jpg", "--sidecars", "--append")
    assert sidecar.read_text() != "mine"
    assert (sidecar.stat().st_uid, sidecar.stat().st_gid) == (1234, 5678)


@needs_fifo
def test_a_pipe_at_the_journals_name_is_refused():
    os.mkfifo(".c.json.resume")
    done = run(PROGRAM, "p", "-o", "c.json", "--resume", status=1, timeout=60)
    assert "not a regular file" in done.stderr


def test_a_sidecar_follows_its_photo_after_failures(cli):
    cli("p", "--sidecars", "--resume")
    before = Path("p/p0.txt").read_text()
    for half in (b"", b"\x89PNG"):
        Path("p/p0.jpg").write_bytes(half)
        cli("p", "--sidecars", "--resume", status=1)
    picture(7).save("p/p0.jpg")
    cli("p", "--sidecars", "--resume")
    assert Path("p/p0.txt").read_text() == cli("p/p0.jpg").stdout != before


def test_missing_and_stale_pictures_are_redone_and_a_future_photo_is_not(cli):
    pictures = ("--heatmaps", "maps", "--heatmap-size", 16, "--html", "page")
    command = ("p/p0.jpg", "p/p1.jpg", "-o", "c.json", "--max-words", 2)
    os.utime("p/p0.jpg", (time.time() + 1e7,) * 2)
    cli(*command, *pictures)
    assert "0 captioned" in cli(*command, *pictures, "--resume").stderr
    for pattern in ("maps/p1.jpg/01-*", "page/thumbnails/*.jpg"):
        next(Path().glob(pattern)).unlink()
        assert "1 captioned" in cli(*command, *pictures, "--resume").stderr
    region = ("--region", "0,0,0.5,1")
    cli(*command, *region)
    assert "2 captioned" in cli(*command, *region, *pictures, "--resume").stderr


def test_backups_and_snapshots_are_skipped(cli):
    for name in ("p0.jpg~", "p0.jpg_original", "p0.JPG.BAK"):
        shutil.copy("p/p0.jpg", f"p/{name}")
    shutil.copytree("q", "p/@Recently-Snapshot/GMT+00_2024-01-01_0000")
    assert len(cli.records("p", "--sidecars")) == 4 and Path("p/p0.txt").exists()
