"""Runs each model through caption and its peers in turns, and prints the figures."""

import argparse
import json
import os
import re
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path

from tools.bench import alone
from tools.bench.coco_metrics import coco_scores
from tools.bench.contestants import Ours, Photos, Rival
from tools.bench.convert import convert, vit_multiply_adds
from tools.bench.language_race import peers_of, race
from tools.bench.report import Results, comparison_table
from tools.bench.timing import LATENCY_PHOTOS, Contestant, compare, write_photos
from tools.bench.writers import OurWriter
from tools.capfile.model_file import ModelFile
from tools.capfile.smolvlm_kit import PUBLISHED
from tools.data.corpus import read_photos

CAPTIONERS = ("resnet50-lstm", "dinov2-transformer", "siglip-transformer", "siglip2-transformer")
LANGUAGE_FOLDER = 4  # photos


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tools.bench", description=__doc__)
    add = parser.add_argument
    add("--build", type=Path, default=Path("build"))
    add("--model", action="append", help="a name or a file (default: each that is installed)")
    add(
        "--llama-cpp", type=Path, metavar="BUILD", help="a native build, holding the GGUF files too"
    )
    add(
        "--references", type=Path, help="photos with captions, to time and score (default: samples)"
    )
    add("--scored", type=int, default=200, help="how many of those")
    add("--written", type=int, default=24, help="how many of those, for a language model")
    add("--big", type=Path, nargs="*", default=[], help="further large photos to time")
    add("--rounds", type=int, default=5)
    add("--folder-size", type=int, default=96)
    add("--threads", type=int, default=len(os.sched_getaffinity(0)))
    return parser.parse_args()


def model_files(arguments: argparse.Namespace) -> list[Path]:
    listing = subprocess.check_output([arguments.build / "caption", "--list-models", "--json"])
    installed = {entry["name"]: entry["file"] for entry in json.loads(listing) if entry["file"]}
    names = arguments.model or [name for name in (*CAPTIONERS, *PUBLISHED) if name in installed]
    return [Path(installed.get(name, name)) for name in names]


def race_captioners(
    ours: Ours, folder: Path, photos: Photos, scored: Photos, rounds: int
) -> Results:
    rivals = [Rival(name, folder, ours.threads) for name in ("onnxruntime", "pytorch")]
    contestants: list[Contestant] = [ours, *rivals]
    results = compare(contestants, photos, rounds)
    for contestant in contestants if scored else []:
        results[contestant.name]["captions"] = contestant.captions(scored)
    for rival in rivals:
        rival.close()
    return results


def main() -> None:
    arguments = parse_arguments()
    folder, threads = arguments.build / "bench", arguments.threads
    folder.mkdir(exist_ok=True)
    references = (
        read_photos(arguments.references)[: arguments.scored] if arguments.references else []
    )
    scored = [photo.path for photo in references]
    sources = scored or sorted(Path("samples").glob("*.jpg"))
    photos, mosaic = write_photos(sources, arguments.folder_size, folder)
    tables, stages, scaling, notes = {}, [], [], []
    for model in model_files(arguments):
        ours = Ours(arguments.build, model, threads)
        with redirect_stdout(sys.stderr):
            if model.stem in PUBLISHED:
                own, multiply_adds = (
                    photos[:LANGUAGE_FOLDER],
                    vit_multiply_adds(ModelFile.read(model)),
                )
                writer = OurWriter(arguments.build / "caption", model, threads)
                peers = peers_of(model.stem, arguments.llama_cpp, photos[0], threads)
                results = race([writer, *peers], photos[: min(arguments.written, len(sources))])
                del writer, peers
            else:
                own, multiply_adds = photos, convert(model, sources, folder)
                results = race_captioners(ours, folder, photos, scored, arguments.rounds)
                notes += alone.large_photos(ours, photos, [mosaic, *arguments.big], 3)
            for row in results.values() if references else []:
                captions = list(row["captions"])
                row["CIDEr"] = coco_scores(captions, references[: len(captions)])[0]["CIDEr"]
        tables[model.stem] = results
        stages.append(alone.stage_row(ours, own[:LATENCY_PHOTOS], multiply_adds))
        scaling.append(alone.scaling(ours, own, folder))

    processor = re.findall(r"Model name: *(.*)", subprocess.check_output(["lscpu"], text=True))
    print(f"{', '.join(processor)}, {threads} threads\n\n{comparison_table(tables)}\n")
    print(alone.STAGE_TITLES, "|---" * 7 + "|", *stages, sep="\n")
    print("\n| Model | A folder | Ten times that | With heatmaps |", "|---" * 4 + "|", sep="\n")
    print(*scaling, "", *notes, sep="\n")


main()
