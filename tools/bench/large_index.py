"""Times a search of a large index, which is made of linked files and random vectors."""

import argparse
import os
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
BYTE_DEVIATION = 74  # of random signed bytes
QUERY = "a red bus at night"
# With so few words, each of the query's is in about a fifth of the captions.
WORDS = """red bus night man woman dog cat street table beach standing sitting white black green
    snow train plate food people group water field city room kitchen tree young large""".split()


def make_folder(first: Path, ids: range) -> list[bytes]:
    """Links to one copy of `first`, which is indexed. They have its size and time, so none seems
    changed."""
    folder = first.with_name(f"trip-{ids[0]:07}")
    folder.mkdir()
    paths = [f"{folder}/IMG_{id:07}.jpg" for id in ids]
    shutil.copy2(first, paths[0])
    for path in paths[1:]:
        os.link(paths[0], path)
    return list(map(os.fsencode, paths))


def fill(index: Path, first: Path, count: int) -> None:
    rng = np.random.default_rng(0)
    with closing(sqlite3.connect(index)) as db, db:
        ((stamp, taken),) = db.execute("SELECT stamp, taken FROM files")
        ((width,),) = db.execute("SELECT length(bytes) FROM vectors")
        step = 1 / (BYTE_DEVIATION * width**0.5)
        for start in range(2, count + 1, FOLDER_SIZE):
            ids = range(start, min(start + FOLDER_SIZE, count + 1))
            captions = map(" ".join, rng.choice(WORDS, (len(ids), 7)).tolist())
            vectors = map(bytes, rng.integers(256, size=(len(ids), width), dtype=np.uint8))
            rows = list(zip(ids, make_folder(first, ids), captions, vectors, strict=True))
            db.executemany(
                "INSERT INTO files(id, path, stamp, sidecars, digest, is_video, taken, record)"
                f" VALUES(?1, ?2, {stamp}, 0, ?1, 0, {taken}, json_object('caption', ?3))",
                (row[:3] for row in rows),
            )
            db.executemany(f"INSERT INTO vectors VALUES(?2, 0, ?1, {taken}, -1, {step}, ?4)", rows)
            db.executemany(
                "INSERT INTO words(rowid, exact, guessed) VALUES(?1, 'img ' || ?1, ?3)",
                (row[:3] for row in rows),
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
