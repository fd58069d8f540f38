"""Runs one model through caption, PyTorch and ONNX Runtime in turns, and prints the figures."""

import argparse
import os
import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from statistics import median

from tools.bench.coco_metrics import coco_scores
from tools.bench.contestants import Ours, Photos, Rival, timed
from tools.bench.convert import convert
from tools.bench.report import comparison_table, plot
from tools.bench.timing import LATENCY_PHOTOS, Contestant, compare, in_turns, write_photos
from tools.data.corpus import read_photos

RIVALS = ("onnx-int8", "onnx-float", "pytorch-frozen", "pytorch-eager")
STAGES = ("read", "resize", "encode", "decode")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tools.bench", description=__doc__)
    add = parser.add_argument
    add("--build", type=Path, default=Path("build"))
    add("--model", type=Path, default=Path("models/resnet50-lstm.cap"), help="a CNN with an LSTM")
    add(
        "--references", type=Path, help="photos with captions, to time and score (default: samples)"
    )
    add("--big", type=Path, nargs="*", default=[], help="further large photos to time")
    add("--rounds", type=int, default=5)
    add("--folder-size", type=int, default=96)
    add("--threads", type=int, default=len(os.sched_getaffinity(0)))
    return parser.parse_args()


def print_stages(ours: Ours, photos: Photos, multiply_adds: int) -> None:
    print(f"\n| Threads | {', ms | '.join(STAGES)}, ms | Encoder, G/s | Of peak | Of plain peak |")
    print("|---" * 8 + "|")
    for threads in sorted({1, ours.threads}):
        rows = ours.measure("stages", photos, threads)
        cells = [f"{1000 * median(row[stage] for row in rows):.1f}" for stage in STAGES]
        rate = multiply_adds / median(row["encode"] for row in rows)
        peaks = [threads * median(row[key] for row in rows) for key in ("peak", "plain_peak")]
        shares = [f"{rate / peak:.0%} of {peak / 1e9:.0f}" if peak else "unknown" for peak in peaks]
        print(f"| {threads} | {' | '.join(cells)} | {rate / 1e9:.0f} | {' | '.join(shares)} |")
    print(f"\nKernels: {rows[0]['kernels']}; {multiply_adds / 1e9:.2f} G multiply-adds a photo.")


def print_scaling(ours: Ours, photos: Photos, big: Photos, rounds: int) -> None:
    runs = {str(count): partial(ours.run_folder, photos, count) for count in (1, ours.threads)}
    seconds = in_turns({name: partial(timed, run) for name, run in runs.items()}, rounds)
    share = seconds[str(ours.threads)] / seconds["1"]
    print(f"{ours.threads} threads do {share:.0%} of what {ours.threads} processes do.")
    sets = {"small": photos[:LATENCY_PHOTOS], **{photo.name: [photo] * 5 for photo in big}}
    seconds = in_turns({name: partial(ours.latency, own) for name, own in sets.items()}, rounds)
    for photo in big:
        size, ratio = photo.stat().st_size / 1e6, seconds[photo.name] / seconds["small"]
        print(f"{photo.name} ({size:.1f} MB) takes {ratio:.2f} times a 640x480 JPEG.")


def main() -> None:
    arguments = parse_arguments()
    folder = arguments.build / "bench"
    folder.mkdir(exist_ok=True)
    scored = read_photos(arguments.references) if arguments.references else []
    sources = [photo.path for photo in scored] or sorted(Path("samples").glob("*.jpg"))
    photos, mosaic = write_photos(sources, arguments.folder_size, folder)
    with redirect_stdout(sys.stderr):
        multiply_adds = convert(arguments.model, sources, folder)

    ours = Ours(arguments.build, arguments.model, arguments.threads)
    rivals = [Rival(name, folder, arguments.threads) for name in RIVALS]
    contestants: list[Contestant] = [ours, *rivals]
    results = compare(contestants, photos, arguments.rounds)
    for contestant in contestants[:-1] if scored else []:  # PyTorch's two set-ups compute the same
        results[contestant.name]["CIDEr"] = coco_scores(contestant.captions(sources), scored)[0][
            "CIDEr"
        ]
    for rival in rivals:
        rival.close()
    print(comparison_table(results))
    plot(results, folder / "performance.png")
    print_stages(ours, photos, multiply_adds)
    print_scaling(ours, photos, [mosaic, *arguments.big], arguments.rounds)
    print(f"The plot is {folder / 'performance.png'}.")


main()
