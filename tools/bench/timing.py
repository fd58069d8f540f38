"""What every benchmark needs: photos to time, and a fair way to time them."""

import itertools
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import median

from PIL import Image

from tools.bench.contestants import Ours, Photos, Rival, peak_megabytes, timed
from tools.bench.report import Results

LATENCY_PHOTOS = 8
SETTLE_SECONDS = 0.2  # for the last contestant's threads to stop spinning
Contestant = Ours | Rival


def write_photos(sources: Photos, count: int, folder: Path) -> list[Path]:
    """640x480 JPEGs. A source loses a column each time that it is used, so that all differ."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{index}.jpg" for index in range(count)]
    for index, path in enumerate(paths):
        photo = Image.open(sources[index % len(sources)]).convert("RGB")
        box = (index // len(sources) % (photo.width // 2), 0, *photo.size)
        photo.resize((640, 480), box=box).save(path, quality=90)
    return paths


def write_mosaic(sources: Photos, path: Path) -> Path:
    """A 12-megapixel JPEG that has detail at every pixel."""
    mosaic = Image.new("RGB", (4032, 3024))
    corners = itertools.product(range(0, 4032, 320), range(0, 3024, 240))
    for corner, source in zip(corners, itertools.cycle(sources)):
        mosaic.paste(Image.open(source).resize((320, 240)), corner)
    mosaic.save(path, quality=90)
    return path


def in_turns(measures: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """Each measure's median. Turns spread a machine's changing speed over all of them."""
    taken = defaultdict(list)
    for _ in range(rounds):
        for name, measure in measures.items():
            time.sleep(SETTLE_SECONDS)
            taken[name].append(measure())
    return {name: median(values) for name, values in taken.items()}


def cold_seconds(contestant: Contestant, photo: Path) -> float:
    """Until the first caption, not until the process has ended."""
    command, request = contestant.cold_run(photo)
    start, pipe = time.perf_counter(), subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
    ) as child:
        assert child.stdin and child.stdout
        child.stdin.write(request)
        child.stdin.close()
        if not child.stdout.readline():
            raise RuntimeError(f"{contestant.name} gave no caption")
        return time.perf_counter() - start


def folder_seconds(
    contestants: Sequence[Contestant], photos: Photos, rounds: int
) -> tuple[dict[str, float], dict[str, list[str]]]:
    """And each one's captions."""
    captions = {c.name: c.folder(photos[: 2 * c.threads]) for c in contestants}  # to warm up

    def run(contestant: Contestant) -> None:
        captions[contestant.name] = contestant.folder(photos)

    runs = {c.name: partial(timed, partial(run, c)) for c in contestants}
    return in_turns(runs, rounds), captions


def compare(contestants: Sequence[Contestant], photos: Photos, rounds: int) -> Results:
    folder, captions = folder_seconds(contestants, photos, rounds)
    few = photos[:LATENCY_PHOTOS]
    latency = in_turns({c.name: partial(c.latency, few) for c in contestants}, rounds)
    cold = in_turns({c.name: partial(cold_seconds, c, photos[0]) for c in contestants}, rounds)
    return {
        c.name: {
            "cold": 1000 * cold[c.name],
            "latency": 1000 * latency[c.name],
            "throughput": len(photos) / folder[c.name],
            "memory": peak_megabytes(*c.cold_run(photos[0])),
            "captions": captions[c.name],
            "setup": f"batches of {c.batch}" if isinstance(c, Rival) else "",
        }
        for c in contestants
    }
