"""Runs each model through caption and its peers in turns, and prints a table for each part."""

import argparse
import os
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter

from tools.bench import alone, language_race, quick_race, sharing
from tools.bench.setting import Bench


def prepare(bench: Bench) -> str:
    for model in bench.captioners:
        for engine in bench.engines:
            bench.rival(engine, model)
    for model in bench.language_models:
        language_race.peers_of(bench, model.stem)
    return f"The peers' files are in {bench.peers}."


PARTS: dict[str, Callable[[Bench], str]] = {
    "prepare": prepare,
    "quick": quick_race.beside_peers,
    "check": quick_race.checking,
    "index": quick_race.indexing,
    "large": quick_race.large_photos,
    "language": language_race.beside_peers,
    "sharing": sharing.four_beside_one,
    "auto": alone.auto,
    "stages": alone.stages,
    "scaling": alone.scaling,
}


def parse_arguments() -> tuple[list[str], Bench]:
    parser = argparse.ArgumentParser(prog="python -m tools.bench", description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (default: all)")
    add("--build", type=Path, default=Path("build"))
    add("--peers", type=Path, help="where their converted models are kept (default: in the build)")
    add("--model", action="append", help="a name or a file (default: each that is installed)")
    add(
        "--llama-cpp", type=Path, metavar="BUILD", help="a native build, holding the GGUF files too"
    )
    add("--no-pytorch", dest="has_pytorch", action="store_false", help="leave out the slow peer")
    add(
        "--references", type=Path, help="photos with captions, to time and score (default: samples)"
    )
    add("--big", type=Path, nargs="*", default=[], help="JPEGs and HEICs (default: a mosaic)")
    add("--folder-size", type=int, default=96, help="at least 8")
    add("--written", type=int, default=5, help="how many of those a language model captions")
    add("--rounds", type=int, default=3)
    add("--threads", type=int, default=len(os.sched_getaffinity(0)))
    settings = vars(parser.parse_args())
    parts = settings.pop("parts") or list(PARTS)
    if unknown := [part for part in parts if part not in PARTS]:
        parser.error(f"there is no part called {unknown[0]}")
    if settings["folder_size"] < 8:
        parser.error("a folder needs at least 8 photos")
    settings["peers"] = settings["peers"] or settings["build"] / "peers"
    return parts, Bench(**settings)


def main() -> None:
    parts, bench = parse_arguments()
    processor = re.findall(r"Model name: *(.*)", subprocess.check_output(["lscpu"], text=True))
    print(f"{', '.join(processor)}, {bench.threads} threads")
    for part in parts:
        start = perf_counter()
        print(f"\n{PARTS[part](bench)}", flush=True)
        print(f"({part} took {perf_counter() - start:.0f} s)", file=sys.stderr)


main()
