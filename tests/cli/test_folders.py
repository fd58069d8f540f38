import json
import os
from pathlib import Path

import pytest

from tests.helpers import add_photos, picture, read_lines, run
from tests.systems import WINDOWS, linux_only, nameable, needs_links

ODD_NAMES = nameable(
    "new\nline.jpg",
    "tab\t.jpg",
    'qu"ote\\.jpg',
    "日本.jpg",
    "bad\udcff.jpg",
    "bad\udcfe.jpg",
    "%s; it's & ^$.jpg",
)


def files_of(records):
    return [record["file"] for record in records]


def test_the_walk_is_ordered_and_skips_what_is_not_a_photo(cli):
    wanted = ["B.JPEG", "a/deep/x.HEIC", "a/y.png", "no-extension", "raw.NEF", "wrong.dat", "z.gif"]
    hidden = [".hidden.jpg", ".git/x.jpg", "@eaDir/x.jpg", "a/._y.png", "clip.THM"]
    add_photos("photos", *reversed(wanted), *hidden)
    Path("photos/clip.mov").write_bytes(b"\0\0\0\x14ftypqt  \0\0\0\0qt  ")
    Path("photos/all.zip").write_bytes(b"PK\3\4")
    Path("photos/z.txt").write_text("BMW parked by the side of a road")
    Path("photos/pipe").touch() if WINDOWS else os.mkfifo("photos/pipe")
    assert files_of(cli.records("photos/")) == [f"photos/{name}" for name in wanted]
    assert "5 skipped as not photos" in cli("photos").stderr


@needs_links
def test_links_are_followed_once_and_loops_end(cli):
    add_photos(".", "photos/real/a.jpg", "elsewhere/b.jpg", "beside.jpg")
    links = {"alias": "real", "real/loop": "..", "up": "..", "far": "../elsewhere", "self": "self"}
    for name, target in {**links, "far2": "../elsewhere", "gone.jpg": "nothing"}.items():
        Path("photos", name).symlink_to(target)
    records = cli.records("photos", status=1)
    assert files_of(records) == ["photos/far/b.jpg", "photos/gone.jpg", "photos/real/a.jpg"]
    assert records[1]["error"] == "No such file or directory"


def test_any_name_gives_valid_json_and_one_line_of_text(cli):
    add_photos("p", *ODD_NAMES)
    records = cli.records("p")
    exact = [
        bytes.fromhex(r["file_hex"]) if "file_hex" in r else r["file"].encode() for r in records
    ]
    assert exact == sorted(os.fsencode(f"p/{name}") for name in ODD_NAMES)
    assert [line.count("\t") for line in cli("p").stdout.splitlines()] == [1] * len(ODD_NAMES)
    assert cli.records("--files-from", "-", "-0", input=b"\0".join(exact)) == records


def test_a_list_saved_on_windows_is_read(cli):
    add_photos(".", "a b.jpg", "c.jpg")
    Path("list").write_bytes(b"\xef\xbb\xbfc.jpg\r\n\r\n  \r\na b.jpg \t\r\n./c.jpg")
    assert files_of(cli.records("--files-from", "list")) == ["c.jpg", "a b.jpg"]
    Path("list").write_text("c.jpg", encoding="utf-16")
    assert "UTF-16" in cli.refusal("--files-from", "list", status=2)


def test_an_empty_or_mistyped_folder_says_so_and_costs_nothing(cli):
    Path("empty").mkdir()
    Path("out.json").write_text("earlier")
    assert "empty: there are no photos" in cli.refusal("empty", "-o", "out.json", status=1)
    assert "typo: No such file" in cli.refusal("typo", "-o", "out.json", status=1)
    assert Path("out.json").read_text() == "earlier"
    assert cli.records("empty", status=1) == []


def test_two_inputs_never_share_an_output(cli):
    add_photos(".", "one/x.jpg", "one/x.png", "two/x.jpg")
    cli("one/x.jpg", "one/../one/x.png", Path("two").absolute(), "--save-features", "out")
    written = sorted(path.as_posix() for path in Path("out").rglob("*.npy"))
    assert written == ["out/one/x.jpg.npy", "out/one/x.png.npy", "out/two/x.jpg.npy"]


def test_our_own_pictures_are_not_captioned(cli):
    add_photos("p", "a.jpg")
    flags = ("--heatmaps", "p/maps", "--heatmap-size", 16, "--html", "p")
    assert cli.records("p", *flags) == cli.records("p", *flags)


@pytest.mark.parametrize("shards", [1, 3, 9])
def test_shards_concatenate_to_one_run(cli, shards):
    add_photos("p", *(f"{index}.jpg" for index in range(7)))
    cli("p", "-o", "all.jsonl")
    for shard in range(1, shards + 1):
        cli("p", "-o", f"part{shard}.jsonl", "--shard", f"{shard}/{shards}")
    parts = [path.read_bytes() for path in sorted(Path().glob("part*"))]
    assert b"".join(parts) == Path("all.jsonl").read_bytes() and len(parts) == shards


@linux_only("GNU time measures the memory")
@pytest.mark.plain_build
def test_ten_thousand_mixed_files_in_flat_memory(cli):
    kinds = ["jpg", "png", "webp", "gif", "bmp", "tiff"]
    for kind in kinds:
        picture(0).save(f"source.{kind}")
    Path("source.broken").write_bytes(Path("source.jpg").read_bytes()[:700])
    for index in range(10_000):
        kind = kinds[index % len(kinds)]
        Path(f"p/{index // 1000}").mkdir(parents=True, exist_ok=True)
        os.link(f"source.{kind if index % 100 else 'broken'}", f"p/{index // 1000}/{index}.{kind}")

    def peak_kilobytes(folder):
        run(
            "time",
            "-q",
            "-f%M",
            "-o",
            "peak",
            *cli.start,
            folder,
            "-j2",
            "-o",
            "out.jsonl",
            status=1,
        )
        return json.loads(Path("peak").read_text())

    few, many = peak_kilobytes("p/0"), peak_kilobytes("p")
    records = read_lines("out.jsonl")
    assert len(records) == 10_000 and sum("error" in record for record in records) == 100
    assert many - few < 6_000  # the names, and no more
