"""Times models against each other in the engine, and an imported BLIP against its source."""

import argparse
import os
from contextlib import ExitStack
from pathlib import Path

from tools.bench.contestants import Ours, Rival
from tools.bench.timing import Contestant, compare, write_photos


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.bench.models", description=__doc__)
    add = parser.add_argument
    add("models", type=Path, nargs="+", help="model files")
    add("--transformers", type=Path, metavar="FOLDER", help="a BLIP to time in that library")
    add("--build", type=Path, default=Path("build"))
    add("--rounds", type=int, default=5)
    add("--folder-size", type=int, default=96)
    add("--threads", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()
    samples = sorted(Path("samples").glob("*.jpg"))
    photos = write_photos(samples, arguments.folder_size, arguments.build / "bench")
    contestants: list[Contestant] = [
        Ours(arguments.build, path, arguments.threads, path.stem) for path in arguments.models
    ]
    with ExitStack() as stack:
        if arguments.transformers:
            rival = Rival("transformers", arguments.transformers, arguments.threads)
            rival.batch = stack.enter_context(rival).best_batch(photos)
            contestants.append(rival)
        results = compare(contestants, photos, arguments.rounds)
    print("| | Cold start, ms | Warm latency, ms | Folder, photos/s | Peak memory, MB |")
    print("|---" * 5 + "|")
    for name, row in results.items():
        figures = (f"{row[key]:.1f}" for key in ("cold", "latency", "throughput", "memory"))
        print(f"| `{name}` | {' | '.join(figures)} |")


main()
