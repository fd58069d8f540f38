"""Times a search of a large index, which is made of sparse files and random vectors."""

import argparse
import json
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import median

import numpy as np

SAMPLE = Path("samples/cat.jpg")
FOLDER_SIZE = 1000
QUERY = "a red bus at night"
# With so few words, each of the query's is in about a fifth of the captions.
WORDS = """red bus night man woman dog cat street table beach standing sitting white black green
    snow train plate food people group water field city room kitchen tree young large""".split()


def fill(index: Path, first: Path, count: int) -> None:
    """The new files have the size and time of `first`, which is indexed, so none seems changed."""
    rng, info = np.random.default_rng(0), first.stat()
    with closing(sqlite3.connect(index)) as db, db:
        ((stamp, taken),) = db.execute("SELECT stamp, taken FROM files")
        ((width,),) = db.execute("SELECT length(bytes) FROM vectors")
        for id in range(2, count + 1):
            path = first.parent / f"trip-{id // FOLDER_SIZE:04}" / f"IMG_{id:07}.jpg"
            path.parent.mkdir(exist_ok=True)
            with path.open("wb") as file:
                file.truncate(info.st_size)
            shutil.copystat(first, path)
            words = [WORDS[own] for own in rng.integers(len(WORDS), size=7)]
            record = json.dumps({"caption": " ".join(words), "tags": words[:4]})
            db.execute(
                "INSERT INTO files(id, path, stamp, sidecars, digest, is_video, taken, record)"
                " VALUES(?, ?, ?, 0, ?, 0, ?, ?)",
                (id, bytes(path), stamp, id, taken, record),
            )
            db.execute(
                "INSERT INTO vectors VALUES(?, 0, ?, ?, -1, ?, ?)",
                (bytes(path), id, taken, 1 / (74 * width**0.5), rng.bytes(width)),
            )
            db.execute(
                "INSERT INTO words(rowid, exact, guessed) VALUES(?, ?, ?)",
                (id, f"img {id:07}", " ".join(words)),
            )


def measure(command: list[str], rounds: int) -> str:
    runs = []
    for _ in range(rounds):
        timed = ["time", "-f", "%e %U %S %M", *command]
        done = subprocess.run(timed, capture_output=True, text=True, check=True)
        wall, user, system, kilobytes = map(float, done.stderr.split())  # fails on any complaint
        runs.append((wall, user + system, kilobytes * 1024 / 1e6))
    wall, cpu, megabytes = map(median, zip(*runs, strict=True))
    return f"{wall:.2f} s ({cpu:.2f} s of CPU), {megabytes:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.bench.large_index", description=__doc__)
    add = parser.add_argument
    add("counts", type=int, nargs="+", help="numbers of photos")
    add("--model", default="siglip2-transformer")
    add("--build", type=Path, default=Path("build"))
    add("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    print("| Photos | Index | With `--no-rescan` | With the rescan |\n|---|---|---|---|")
    for count in arguments.counts:
        with tempfile.TemporaryDirectory(dir=arguments.build) as scratch:
            index, photos = Path(scratch, "index"), Path(scratch, "photos").resolve()
            photos.mkdir()
            first = Path(shutil.copy(SAMPLE, photos))
            command = [str(arguments.build / "caption-find"), QUERY, str(photos), "--min-score=0"]
            command += ["--model", arguments.model, "--index-file", str(index)]
            subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
            fill(index, first, count)
            cells = [measure(command + flags, arguments.rounds) for flags in (["--no-rescan"], [])]
            print(f"| {count:,} | {index.stat().st_size / 1e6:.0f} MB | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
