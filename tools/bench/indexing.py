"""Races the building of an index against ONNX Runtime, which encodes and captions the photos."""

import argparse
import os
import subprocess
import sys
import tempfile
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

from tools.bench.contestants import Ours, Photos, Rival, timed
from tools.bench.convert import convert
from tools.bench.timing import best_setup, in_turns, write_photos


def build_index(ours: Ours, photos: Photos) -> None:
    """From launch to the first search's answer. A copy of a photo would not be encoded again, so
    the photos must differ."""
    with tempfile.TemporaryDirectory() as scratch:
        flags = ["-q", "-m", ours.model, "-j", ours.threads, "--index-file", f"{scratch}/index"]
        command = [ours.build / "caption-find", *flags, "--min-score=0", "a dog", *photos]
        subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.bench.indexing", description=__doc__)
    add = parser.add_argument
    add("model", type=Path, help="a model file with a text tower")
    add("photos", type=Path, help="a folder of JPEGs that all differ")
    add("--build", type=Path, default=Path("build"))
    add("--rounds", type=int, default=3)
    add("--folder-size", type=int, default=96)
    add("--threads", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()
    sources = sorted(arguments.photos.glob("*.jpg"))[: arguments.folder_size]
    with tempfile.TemporaryDirectory(dir=arguments.build) as scratch:
        photos, _ = write_photos(sources, len(sources), Path(scratch))
        with redirect_stdout(sys.stderr):
            # An index does not check its captions, so the peer must not pay for that either.
            convert(arguments.model, photos, Path(scratch), effort="low")
        ours = Ours(arguments.build, arguments.model, arguments.threads)
        rival = Rival("onnxruntime", Path(scratch), arguments.threads)
        setup = best_setup(rival, photos[: len(photos) // 6])
        own, theirs = partial(build_index, ours), rival.folder_setups()[setup]
        seconds = in_turns(
            {
                "ours": lambda: timed(lambda: own(photos)),
                "rival": lambda: timed(lambda: theirs(photos)),
            },
            arguments.rounds,
        )
        rival.close()
    print(f"caption-find: {len(photos) / seconds['ours']:.1f} photos/s")
    print(f"ONNX Runtime ({setup}): {len(photos) / seconds['rival']:.1f} photos/s")
    print(f"{seconds['rival'] / seconds['ours']:.2f} times as fast")


if __name__ == "__main__":
    main()
