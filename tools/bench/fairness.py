"""Times a quick request beside two long ones, and what a client that leaves still costs."""

import argparse
import http.client
import select
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tools.bench.contestants import cpu_seconds

PHOTOS = sorted(Path("samples").glob("*.jpg"))
QUIET_SECONDS, LONGEST_WAIT = 0.5, 60


@dataclass
class Server:
    process: int
    port: int

    def send(self, query: str, photo: Path) -> http.client.HTTPConnection:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=LONGEST_WAIT)
        connection.request("POST", f"/caption?{query}", photo.read_bytes())
        return connection

    def cpu_seconds_until_idle(self) -> float:
        start = before = cpu_seconds(self.process)
        for _ in range(int(LONGEST_WAIT / QUIET_SECONDS)):
            time.sleep(QUIET_SECONDS)
            if cpu_seconds(self.process) == before:
                break
            before = cpu_seconds(self.process)
        return before - start


@contextmanager
def serving(build: Path, *flags: str) -> Iterator[Server]:
    command = [str(build / "caption-serve"), *flags, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        try:
            yield Server(process.pid, int(process.stderr.readline().rsplit(":")[-1].strip("/\n")))
        finally:
            process.terminate()


def time_quick_requests(server: Server, count: int) -> list[float]:
    times = []
    for _ in range(count):
        time.sleep(0.2)  # so that each meets the long ones at work
        start = time.perf_counter()
        connection = server.send("", PHOTOS[0])
        response = connection.getresponse()
        body = response.read()
        times.append(time.perf_counter() - start)
        connection.close()
        if response.status != 200:
            raise SystemExit(f"a quick request failed: {body!r}")
    return times


def leave(connections: list[http.client.HTTPConnection]) -> None:
    if select.select([own.sock for own in connections], [], [], 0)[0]:
        raise SystemExit("a long request ended too soon to be measured")
    for connection in connections:
        connection.close()


def measure(server: Server, language_model: str, count: int) -> None:
    long = f"model={language_model}&tiles=4&style=long"
    time_quick_requests(server, 2)
    alone = statistics.median(time_quick_requests(server, count))
    running = [server.send(long, photo) for photo in PHOTOS[:2]]
    beside = time_quick_requests(server, count)
    leave(running)
    server.cpu_seconds_until_idle()
    middle = statistics.median(beside)
    print(f"A quick request takes {alone:.3f} s alone, as the median of {count}.")
    print(f"Beside two long ones it takes {middle:.3f} s, or {middle / alone:.2f} times as long.")
    print(f"The slowest took {max(beside) / alone:.2f} times as long.")
    costs = []
    for photo, seconds in zip(PHOTOS[2:], (0.5, 1, 2), strict=False):
        connection = server.send(long, photo)
        time.sleep(seconds)
        leave([connection])
        costs.append(server.cpu_seconds_until_idle())
    print(f"A client that left cost at most {max(costs):.2f} CPU seconds more, of {len(costs)}.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.bench.fairness", description=__doc__)
    add = parser.add_argument
    add("--build", type=Path, default=Path("build"))
    add("--model", default="dinov2-transformer")
    add("--language-model", default="smolvlm-256m")
    add("--requests", type=int, default=11)
    arguments = parser.parse_args()
    with serving(arguments.build, "-m", arguments.model) as server:
        measure(server, arguments.language_model, arguments.requests)


if __name__ == "__main__":
    main()
