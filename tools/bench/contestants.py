"""The same four measures, taken of our program and of each peer."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from tools.bench.engine import run_engine

BATCH = 8
Photos = Sequence[Path]


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def peak_megabytes(command: Sequence[str], request: str) -> float:
    """By GNU time, since a child of this process would start from this one's peak."""
    with tempfile.NamedTemporaryFile("r") as report:
        measured = ["time", "-f", "%M", "-o", report.name, *command]
        subprocess.run(measured, input=request, text=True, capture_output=True, check=True)
        return int(report.read()) * 1024 / 1e6


@dataclass
class Ours:
    build: Path
    model: Path
    threads: int
    name: str = "caption"

    def command(self, photos: Photos, threads: int) -> list[str]:
        program = str(self.build / "caption")
        return [program, "-q", "-m", str(self.model), "-j", str(threads), *map(str, photos)]

    def cold_run(self, photo: Path) -> tuple[list[str], str]:
        return self.command([photo], self.threads), ""

    def measure(self, what: str, photos: Photos, threads: int) -> list[dict[str, Any]]:
        """A row for each photo, after one to warm up."""
        command = [self.build / "caption-bench", what, self.model, threads, photos[0], *photos]
        lines = subprocess.check_output(list(map(str, command))).splitlines()
        return [json.loads(line) for line in lines[1:]]

    def latency(self, photos: Photos) -> float:
        rows = self.measure("latency", photos, self.threads)
        return float(statistics.median(row["latency"] for row in rows))

    def run_folder(self, photos: Photos, processes: int) -> None:
        shares = [photos[i::processes] for i in range(processes)]
        commands = [self.command(share, self.threads // processes) for share in shares]
        children = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
        if any([child.wait() for child in children]):  # noqa: C419 (waits for all)
            raise RuntimeError("caption failed")

    def folder_setups(self) -> dict[str, Callable[[Photos], object]]:
        return {"one process": partial(self.run_folder, processes=1)}

    def captions(self, photos: Photos) -> list[str]:
        records = run_engine(self.build / "caption", photos, ["-m", str(self.model)])
        return [record["caption"] for record in records]


class Rival:
    """Keeps a warm process with every thread, and a warm one-thread process for each core."""

    def __init__(self, name: str, folder: Path, threads: int) -> None:
        self.name, self.folder, self.threads = name, folder, threads
        self.whole, *self.singles = (
            subprocess.Popen(
                self.command(count),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                env={**os.environ, "PYTHONWARNINGS": "ignore"},
            )
            for count in [threads] + [1] * threads
        )

    def command(self, threads: int) -> list[str]:
        return [sys.executable, "-m", "tools.bench.peer", self.name, str(self.folder), str(threads)]

    def cold_run(self, photo: Path) -> tuple[list[str], str]:
        return self.command(self.threads), json.dumps([[str(photo)], 1, 1])

    def ask(
        self, processes: Sequence[Any], photos: Photos, encoder_batch: int, decoder_batch: int
    ) -> list[dict[str, Any]]:
        for index, process in enumerate(processes):
            share = photos[
                index * len(photos) // len(processes) : (index + 1) * len(photos) // len(processes)
            ]
            request = [list(map(str, share)), encoder_batch, decoder_batch]
            print(json.dumps(request), file=process.stdin, flush=True)
        return [json.loads(process.stdout.readline()) for process in processes]

    def latency(self, photos: Photos) -> float:
        return float(statistics.median(self.ask([self.whole], photos, 1, 1)[0]["seconds"]))

    def folder_setups(self) -> dict[str, Callable[[Photos], object]]:
        layouts = {"one process": [self.whole], "a process a core": self.singles}
        return {
            f"{layout}, encoder batch {size}": partial(
                self.ask, group, encoder_batch=size, decoder_batch=BATCH
            )
            for layout, group in layouts.items()
            for size in (1, BATCH)
        }

    def captions(self, photos: Photos) -> list[str]:
        return [
            text for reply in self.ask(self.singles, photos, 1, BATCH) for text in reply["captions"]
        ]

    def close(self) -> None:
        for process in (self.whole, *self.singles):
            process.communicate()
