"""What every benchmark needs: photos to time, and a fair way to time them."""

import itertools
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median

from PIL import Image

from tools.bench.contestants import Ours, Photos, Rival, peak_megabytes, timed
from tools.bench.report import Results

LATENCY_PHOTOS = 12
SETTLE_SECONDS = 0.2  # for the last contestant's threads to stop spinning
Contestant = Ours | Rival


def write_photos(sources: Photos, count: int, folder: Path) -> tuple[list[Path], Path]:
    """A folder of 640x480 JPEGs, and a 12-megapixel mosaic that has detail at every pixel."""
    paths = [folder / f"{index}.jpg" for index in range(count)]
    for path, source in zip(paths, itertools.cycle(sources)):
        Image.open(source).convert("RGB").resize((640, 480)).save(path, quality=90)
    mosaic = Image.new("RGB", (4032, 3024))
    corners = itertools.product(range(0, 4032, 320), range(0, 3024, 240))
    for corner, source in zip(corners, itertools.cycle(sources)):
        mosaic.paste(Image.open(source).resize((320, 240)), corner)
    mosaic.save(folder / "12-megapixels.jpg", quality=90)
    return paths, folder / "12-megapixels.jpg"


def in_turns(measures: dict[str, Callable[[], float]], rounds: int) -> dict[str, float]:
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


def best_setup(contestant: Contestant, photos: Photos) -> str:
    setups = {name: partial(run, photos) for name, run in contestant.folder_setups().items()}
    for run in setups.values():
        run()  # to warm up
    return min(setups, key=lambda name: timed(setups[name]))


def compare(contestants: Sequence[Contestant], photos: Photos, rounds: int) -> Results:
    setups = {c.name: best_setup(c, photos[: len(photos) // 3]) for c in contestants}
    runs = {c.name: partial(c.folder_setups()[setups[c.name]], photos) for c in contestants}
    folder = in_turns({name: partial(timed, run) for name, run in runs.items()}, rounds)
    few = photos[:LATENCY_PHOTOS]
    latency = in_turns({c.name: partial(c.latency, few) for c in contestants}, 2 * rounds)
    cold = in_turns({c.name: partial(cold_seconds, c, photos[0]) for c in contestants}, rounds)
    return {
        c.name: {
            "cold": 1000 * cold[c.name],
            "latency": 1000 * latency[c.name],
            "throughput": len(photos) / folder[c.name],
            "memory": peak_megabytes(*c.cold_run(photos[0])),
            "setup": setups[c.name],
        }
        for c in contestants
    }
