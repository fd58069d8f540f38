"""The quick models beside their peers: captioning, checking, indexing, and reading large photos."""

import itertools
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

from tools.bench.contestants import BATCH, Ours, Photos, timed
from tools.bench.report import Results, comparison_table, table, times
from tools.bench.setting import Bench
from tools.bench.timing import LATENCY_PHOTOS, compare, folder_seconds, in_turns, write_mosaic
from tools.bench.unmerged import read_header

SMALL = "640x480 JPEG"
LARGE_KINDS = {"Large JPEG": (".jpg", ".jpeg"), "Large HEIC": (".heic", ".heif")}


def beside_peers(bench: Bench) -> str:
    tables: dict[str, Results] = {}
    for model in bench.captioners:
        forms = bench.forms(model)
        with ExitStack() as stack:
            rivals = [stack.enter_context(bench.rival(name, model)) for name in bench.engines]
            results = compare([*forms, *rivals], bench.photos, bench.rounds)
        results = bench.scored(results)
        theirs = {name: results[name] for name in bench.engines}
        tables |= {ours.name: {"caption": results[ours.name], **theirs} for ours in forms}
    return comparison_table(tables)


def with_text_towers(bench: Bench) -> list[Path]:
    return [model for model in bench.captioners if "text" in read_header(model)[0]]


def check_rows(bench: Bench, model: Path) -> Iterator[list[str]]:
    photos = bench.photos[:BATCH]

    def time_ours(ours: Ours) -> float:
        return float(median(row["check"] for row in ours.measure("stages", photos, 1)))

    def time_theirs() -> float:
        (reply,) = rival.ask(rival.singles[:1], photos, rival.batch, BATCH)
        return float(median(seconds for *_, seconds in reply["captions"]))

    measures = {ours.name: partial(time_ours, ours) for ours in bench.forms(model)}
    with bench.rival("onnxruntime", model) as rival:
        time_theirs()  # to warm up
        seconds = in_turns({**measures, rival.name: time_theirs}, bench.rounds)
    other = seconds.pop(rival.name)
    for name, own in seconds.items():
        yield [name, f"{1000 * own:.1f}", f"{1000 * other:.1f} ({times(other / own)})"]


def checking(bench: Bench) -> str:
    """The text tower alone, on one thread."""
    rows = (row for model in with_text_towers(bench) for row in check_rows(bench, model))
    return table(["A caption's check", "`caption`, ms", "ONNX Runtime, ms"], rows)


def build_index(ours: Ours, photos: Photos) -> None:
    """From launch to the first search's answer."""
    with tempfile.TemporaryDirectory() as scratch:
        flags = ["-q", "-m", ours.model, "-j", ours.threads, "--index-file", f"{scratch}/index"]
        command = [ours.build / "caption-find", *flags, "--min-score=0", "a dog", *photos]
        subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, check=True)


def rates(count: int, own: float, other: float) -> list[str]:
    return [f"{count / own:.1f}", f"{count / other:.1f} ({times(other / own)})"]


def index_rows(bench: Bench, model: Path) -> Iterator[list[str]]:
    runs = {ours.name: partial(build_index, ours) for ours in bench.forms(model)}
    with bench.rival("onnxruntime", model) as rival:
        rival.checks = False  # nor does an index
        rival.folder(bench.photos[:BATCH])  # to warm up
        every: dict[str, Callable[[Photos], object]] = {**runs, rival.name: rival.folder}
        measures = {name: partial(timed, partial(run, bench.photos)) for name, run in every.items()}
        seconds = in_turns(measures, bench.rounds)
    other = seconds.pop(rival.name)
    for name, own in seconds.items():
        yield [name, *rates(len(bench.photos), own, other)]


def indexing(bench: Bench) -> str:
    """The peer encodes and captions the photos, and stores nothing."""
    rows = (row for model in with_text_towers(bench) for row in index_rows(bench, model))
    return table(["Indexing", "`caption-find`, photos/s", "ONNX Runtime, photos/s"], rows)


def linked(photos: Photos, count: int, folder: Path) -> list[Path]:
    """So many names, which lead to these photos in turn."""
    folder.mkdir()
    paths = []
    for index, photo in zip(range(count), itertools.cycle(photos)):
        paths.append(folder / f"{index}{photo.suffix}")
        paths[-1].symlink_to(photo.resolve())
    return paths


def large_rows(bench: Bench, model: Path, kinds: dict[str, list[Path]]) -> list[list[str]]:
    ours, rows, small = bench.ours(model), [], 0.0
    measures = {name: partial(ours.latency, own[:LATENCY_PHOTOS]) for name, own in kinds.items()}
    latency = in_turns(measures, 2 * bench.rounds)
    with bench.rival("onnxruntime", model) as rival:
        for name, photos in kinds.items():
            own, other = folder_seconds([ours, rival], photos, bench.rounds)[0].values()
            small = small or own
            megabytes = median(photo.stat().st_size for photo in photos) / 1e6
            rows.append(
                [
                    f"`{model.stem}`",
                    f"{name}, {megabytes:.1f} MB",
                    f"{1000 * latency[name]:.1f} ({times(latency[name] / latency[SMALL])})",
                    times(own / small),
                    *rates(len(photos), own, other),
                ]
            )
    return rows


def large_photos(bench: Bench) -> str:
    kinds = {SMALL: bench.photos}
    big = bench.big or [write_mosaic(bench.photos, bench.scratch / "12-megapixels.jpg")]
    with tempfile.TemporaryDirectory() as scratch:
        for name, suffixes in LARGE_KINDS.items():
            if photos := [photo for photo in big if photo.suffix.lower() in suffixes]:
                kinds[name] = linked(photos, bench.folder_size, Path(scratch, name))
        rows = [row for model in bench.captioners for row in large_rows(bench, model, kinds)]
    titles = ["Model", "Photos", "A photo, ms", "A folder's time", "Photos/s", "ONNX Runtime"]
    return table(titles, rows)
