"""The same measures, taken of our program and of each peer."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

BATCH = 8
Photos = Sequence[Path]
Process = subprocess.Popen[str]


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def cpu_seconds(process: int) -> float:
    fields = Path(f"/proc/{process}/stat").read_text().rsplit(")")[-1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def remembered(path: Path, try_out: Callable[[], object]) -> str:
    """What a trial chose. It is held only once."""
    if not path.exists():
        path.write_text(str(try_out()))
    return path.read_text()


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
        """At a low effort, no other model that is installed checks this one's captions."""
        flags = ["-q", "--effort", "low", "-m", str(self.model), "-j", str(threads)]
        return [str(self.build / "caption"), *flags, *map(str, photos)]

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

    def folder(self, photos: Photos) -> list[str]:
        lines = subprocess.check_output(self.command(photos, self.threads), text=True).splitlines()
        return [line.split("\t")[-1] for line in lines]


@dataclass
class Rival:
    """Keeps a process with every thread for single photos, and one for each core for a folder."""

    name: str
    files: Path
    threads: int
    batch: int = 1  # of its encoder, in a folder
    checks: bool = True  # its captions, if the model has a text tower

    def __post_init__(self) -> None:
        self.running: list[Process] = []

    def __enter__(self) -> "Rival":
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.running:
            process.communicate()

    def command(self, threads: int) -> list[str]:
        return [sys.executable, "-m", "tools.bench.peer", self.name, str(self.files), str(threads)]

    def start(self, threads: int) -> Process:
        pipe, env = subprocess.PIPE, {**os.environ, "PYTHONWARNINGS": "ignore"}
        process = subprocess.Popen(
            self.command(threads), stdin=pipe, stdout=pipe, text=True, env=env
        )
        self.running.append(process)
        return process

    @cached_property
    def whole(self) -> Process:
        return self.start(self.threads)

    @cached_property
    def singles(self) -> list[Process]:
        return [self.start(1) for _ in range(self.threads)]

    def cold_run(self, photo: Path) -> tuple[list[str], str]:
        return self.command(self.threads), json.dumps([[str(photo)], 1, 1, self.checks])

    def ask(
        self, processes: Sequence[Any], photos: Photos, encoder_batch: int, decoder_batch: int
    ) -> list[dict[str, Any]]:
        for index, process in enumerate(processes):
            share = photos[
                index * len(photos) // len(processes) : (index + 1) * len(photos) // len(processes)
            ]
            request = [list(map(str, share)), encoder_batch, decoder_batch, self.checks]
            print(json.dumps(request), file=process.stdin, flush=True)
        return [json.loads(process.stdout.readline()) for process in processes]

    def latency(self, photos: Photos) -> float:
        """After one photo to warm up."""
        (reply,) = self.ask([self.whole], [photos[0], *photos], 1, 1)
        return float(statistics.median(reply["seconds"][1:]))

    def folder(self, photos: Photos) -> list[str]:
        replies = self.ask(self.singles, photos, self.batch, BATCH)
        return [text for reply in replies for text, *_ in reply["captions"]]

    def best_batch(self, photos: Photos) -> int:
        """By processor time, so that a busy machine chooses as an idle one does."""

        def cost(batch: int) -> float:
            return float(self.ask(self.singles[:1], photos[:BATCH], batch, BATCH)[0]["cpu"])

        return min((1, BATCH), key=lambda batch: min(cost(batch), cost(batch)))
