"""Videos, made by ffmpeg from pictures whose own captions are known."""

import os
import shutil
from pathlib import Path

import pytest
from PIL import Image

from tests.catalogue.finding import EVERYTHING, MODEL, WORDLESS, ids, mark_captions, marked
from tests.helpers import Command, picture, run
from tests.systems import nameable

CAPTION = Command(MODEL)
SIZE = (512, 384)  # that frames are read at, so they stay exactly as they are


def make_video(path, shots, *flags, rate=2):
    """Each shot is a seed, or None for black, and its seconds."""
    shown = [
        (Image.new("RGB", SIZE) if seed is None else picture(seed, SIZE)).tobytes()
        * (seconds * rate)
        for seed, seconds in shots
    ]
    source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "512x384", "-r", rate, "-i", "-"]
    lossless = ["-c:v", "libx264rgb", "-qp", 0, "-preset", "ultrafast"]
    run("ffmpeg", "-v", "error", *source, *lossless, *flags, f"file:{path}", input=b"".join(shown))


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    path = tmp_path_factory.mktemp("video") / "v.mp4"
    date = ["-metadata", "creation_time=2019-07-01T10:00:00Z"]
    make_video(path, [(None, 1), (1, 2), (2, 4), (3, 1)], *date)
    return path


@pytest.fixture
def video(find, made):
    for seed in (1, 2, 3):
        picture(seed, SIZE).save(f"still{seed}.png")
    return shutil.copy(made, "p/v.mp4")


def spans(record):
    return [(scene["start"], scene["end"]) for scene in record["scenes"]]


def test_a_record_has_a_caption_for_each_scene_and_the_longest_for_the_whole(video):
    stills = [own["caption"] for own in CAPTION.records("still1.png", "still2.png", "still3.png")]
    *photos, record = CAPTION.records("p", "--videos", "--heatmaps", "maps", "--sidecars")
    assert photos == CAPTION.records("p") and record["file"] == video
    assert record["duration"] == 8 and spans(record) == [(1, 3), (3, 7), (7, 8)]
    assert [scene["caption"] for scene in record["scenes"]] == stills
    assert all(own["start"] <= own["time"] < own["end"] for own in record["scenes"])
    assert record["caption"] == stills[1] == Path("p/v.txt").read_text().strip()
    assert Path("maps/v.mp4/sheet.png").exists()


def test_scenes_are_translated_too(video):
    record = CAPTION.record(video, "--videos", "--language", "de")
    assert (
        record["scenes"][0]["caption"]
        == CAPTION.record("still1.png", "--language", "de")["caption"]
    )


def test_a_search_gives_the_moment(find, video):
    assert video not in find.all()
    for seed, (start, end) in [(1, (1, 3)), (3, (7, 8))]:
        best, *others = find.records("--like", f"still{seed}.png", "p", "--videos", *EVERYTHING)
        assert best["file"] == video and start <= best["time"] < end
        assert best["caption"] == CAPTION.record(f"still{seed}.png")["caption"]
        assert len(others) == 6 and best["taken"] == "2019-07-01T10:00:00"
    line = find.paths("--like", "still3.png", "p", "--videos")[0]
    assert line == f"{video}\t0:00:07.0"
    mark_captions()
    assert video not in find.all() and video in ids()
    assert len(marked(find.all("p", "--videos"))) >= 6


def test_a_videos_heatmap_is_of_its_moment(find, video):
    flags = (*EVERYTHING, "--videos", "--heatmaps")
    record = find.record(WORDLESS, video, *flags, "of-video")
    still = "still1.png" if record["time"] < 3 else f"still{2 + (record['time'] >= 7)}.png"
    same = find.record(WORDLESS, still, *flags, "of-still")
    assert Path(record["heatmap"]).read_bytes() == Path(same["heatmap"]).read_bytes()


def test_a_folder_run_indexes_videos(find, video):
    CAPTION("p", "--videos", "--index")
    fresh = find.all("p", "--videos", "--index-file", "alone")
    assert find.all("p", "--videos", "--no-rescan") == fresh and video in fresh


def test_a_long_video_with_many_cuts_has_a_few_scenes(find):
    make_video("long.mkv", [(seed, 4) for seed in range(20)], "-g", 2, rate=1)
    record = CAPTION.record("long.mkv", "--videos")
    starts, ends = zip(*spans(record), strict=True)
    assert len(starts) == 12 and (*starts, 80) == (0, *ends)


def test_a_video_may_be_one_black_frame_under_any_name(find):
    for name in nameable("-i pipe:1 $(a).mov", "-i %PATH% & ^猫.mov"):
        make_video(name, [(None, 1)], rate=1)
        record = CAPTION.record(f"./{name}", "--videos")
        assert spans(record) == [(0, 1)] and record["doubt"] == "blank"


def test_what_is_no_video_fails_alone(find, video):
    Path("p/cut.mp4").write_bytes(Path(video).read_bytes()[:2000])
    Path("p/list.mp4").write_text("ffconcat version 1.0\nfile v.mp4\n")
    done = CAPTION("p", "--videos")
    assert done.stderr.count("ffmpeg finds no video in it") == 2 and video in done.stdout
    assert len(find.all("p", "--videos")) == 7


def test_without_ffmpeg_it_says_so(find, video):
    env = os.environ | {"PATH": "/nonexistent"}
    assert "ffmpeg" in CAPTION.refusal("p", "--videos", status=2, env=env)
    assert "ffmpeg" in find.refusal("a", "p", "--videos", status=2, env=env)
    assert video in find.all("p", "--videos")
