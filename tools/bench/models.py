"""Times models against each other in the engine, and an imported BLIP against its source."""

import argparse
import os
from pathlib import Path

from tools.bench.contestants import Ours, Rival
from tools.bench.timing import compare, write_photos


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
    folder = arguments.build / "bench"
    folder.mkdir(exist_ok=True)
    photos, _ = write_photos(sorted(Path("samples").glob("*.jpg")), arguments.folder_size, folder)
    ours = [Ours(arguments.build, path, arguments.threads, path.stem) for path in arguments.models]
    folders = [arguments.transformers] if arguments.transformers else []
    rivals = [Rival("transformers", source, arguments.threads) for source in folders]
    results = compare([*ours, *rivals], photos, arguments.rounds)
    for rival in rivals:
        rival.close()
    print("| | Cold start, ms | Warm latency, ms | Folder, photos/s | Peak memory, MB |")
    print("|---" * 5 + "|")
    for name, row in results.items():
        figures = (f"{row[key]:.1f}" for key in ("cold", "latency", "throughput", "memory"))
        print(f"| `{name}` | {' | '.join(figures)} |")


main()
