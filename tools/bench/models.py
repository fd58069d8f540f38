"""Times models against each other in the engine."""

import argparse
import os
from pathlib import Path

from tools.bench.contestants import Ours
from tools.bench.timing import compare, write_photos


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.bench.models", description=__doc__)
    add = parser.add_argument
    add("models", type=Path, nargs="+", help="model files")
    add("--build", type=Path, default=Path("build"))
    add("--rounds", type=int, default=5)
    add("--folder-size", type=int, default=96)
    add("--threads", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()
    folder = arguments.build / "bench"
    folder.mkdir(exist_ok=True)
    photos, _ = write_photos(sorted(Path("samples").glob("*.jpg")), arguments.folder_size, folder)
    ours = [Ours(arguments.build, path, arguments.threads, path.stem) for path in arguments.models]
    print("| | Cold start, ms | Warm latency, ms | Folder, photos/s | Peak memory, MB |")
    print("|---" * 5 + "|")
    for name, row in compare(ours, photos, arguments.rounds).items():
        figures = (f"{row[key]:.1f}" for key in ("cold", "latency", "throughput", "memory"))
        print(f"| `{name}` | {' | '.join(figures)} |")


main()
