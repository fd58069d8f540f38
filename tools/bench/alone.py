"""What is measured of our program alone: `auto`, its stages, and how it scales."""

import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter

import torch

from tools.bench.contestants import Ours, Photos, peak_megabytes, timed
from tools.bench.convert import is_vit
from tools.bench.engine import run_engine
from tools.bench.report import table, times
from tools.bench.setting import Bench
from tools.bench.timing import LATENCY_PHOTOS, in_turns
from tools.bench.unmerged import read_header
from tools.capfile.model_file import ModelFile
from tools.capfile.restore import restore_encoder
from tools.networks.cnn import Conv

STAGES = ("read", "resize", "encode", "decode", "check")
EFFORTS = ("low", "normal", "high")
LANGUAGE_FOLDER = 4  # photos


def auto(bench: Bench) -> str:
    """On a quarter of the folder, once, since a high effort takes seconds for each photo."""
    if not (bench.captioners and bench.language_models):
        return "`auto` needs a quick model and a language model."
    photos, rows, seconds = bench.photos[: max(1, len(bench.photos) // 4)], [], {}
    run_engine(bench.build / "caption", photos[:1], ["-m", "auto", "--effort", "high"])  # warms up
    for effort in EFFORTS:
        flags, start = ["-m", "auto", "--effort", effort, "-j", str(bench.threads)], perf_counter()
        records = run_engine(bench.build / "caption", photos, flags)
        seconds[effort] = (perf_counter() - start) / len(photos)
        writers = Counter(record["model"] for record in records).most_common()
        rows.append(
            [
                f"`{effort}`",
                f"{1000 * seconds[effort]:,.0f}",
                times(seconds[effort] / seconds["low"]),
                ", ".join(f"{count} by `{model}`" for model, count in writers),
            ]
        )
    return table(["`auto`'s effort", "Each photo of a folder, ms", "Beside `low`", "Kept"], rows)


@torch.no_grad()
def multiply_adds(file: ModelFile) -> int:
    """Of the encoder, for one photo."""
    if not is_vit(file):
        cnn = restore_encoder(file)
        steps = cnn.trace(torch.zeros(1, cnn.side, cnn.side, 3, dtype=torch.uint8))
        return sum(
            op.weight.numel() * out[0, 0].numel() for op, _, out in steps if type(op) is Conv
        )
    section, tensors = file.header["encoder"], file.header["tensors"]
    tokens, width = tensors["vit.positions.weight"]["shape"]
    block = 4 * width * width + 2 * width * section["hidden_width"] + 2 * tokens * width
    return int(tokens * (section["blocks"] * block + 3 * section["patch"] ** 2 * width))


def bytes_a_step(file: ModelFile) -> int:
    """The weights that a decoder reads for each token."""
    once = ("vit.", "text.", "pool.", "memory.", "slots.", "embedding.", "connector.", "readout.")
    convolutions = {entry.get("layer") for entry in file.header["encoder"].get("operations", [])}
    return sum(
        entry["shape"][0] * entry["shape"][1] * (9 if "group" in entry else 8) // 8
        for name, entry in file.header["tensors"].items()
        if entry["type"] == "int8" and not name.startswith(once)
        if name.removesuffix(".weight") not in convolutions
    )


def stage_row(ours: Ours, photos: Photos) -> list[str]:
    """On one thread: the encoder against the core's int8 rate, the decoder against its memory's."""
    rows, file = ours.measure("stages", photos, 1), ModelFile.read(ours.model)
    step = bytes_a_step(file)
    cells = [f"{1000 * median(row[stage] for row in rows):.1f}" for stage in STAGES]
    peak, memory = (max(row[key] for row in rows) for key in ("peak", "memory_peak"))
    rate = multiply_adds(file) / median(row["encode"] for row in rows)
    reading = median((row["words"] + 1) * step / row["decode"] for row in rows)
    is_known = peak and not read_header(ours.model)[0].get("merging")
    cells.append(f"{rate / peak:.0%} of {peak / 1e9:.0f} G/s" if is_known else "unknown")
    cells.append(f"{reading / memory:.0%} of {memory / 1e9:.0f} GB/s")
    return [ours.name, *cells]


def scaling_row(ours: Ours, photos: Photos, folder: Path) -> list[str]:
    """A folder with heatmaps, and one ten times as large, beside a plain one."""
    many, maps = folder / "many", folder / "heatmaps"
    shutil.rmtree(many, ignore_errors=True)
    many.mkdir()
    for index in range(10 * len(photos)):
        (many / f"{index}.jpg").symlink_to(photos[index % len(photos)].absolute())
    plain = ours.command(photos, ours.threads)

    def run(*flags: str) -> float:
        shutil.rmtree(maps, ignore_errors=True)
        return timed(partial(subprocess.run, [*plain, *flags], capture_output=True, check=True))

    seconds = in_turns({"plain": run, "maps": partial(run, "--heatmaps", str(maps))}, 3)
    memory = [peak_megabytes(plain, "")]
    long = timed(lambda: memory.append(peak_megabytes(ours.command([many], ours.threads), "")))
    cells = [
        f"{len(photos)} in {seconds['plain']:.1f} s, {memory[0]:.0f} MB",
        f"{10 * len(photos)} in {long:.1f} s, {memory[1]:.0f} MB",
        f"{seconds['maps'] / seconds['plain']:.1f} times as long",
    ]
    return [ours.name, *cells]


def each_model(bench: Bench) -> Iterator[tuple[Ours, Photos]]:
    for model in bench.models:
        count = LANGUAGE_FOLDER if model in bench.language_models else len(bench.photos)
        for ours in bench.forms(model):
            yield ours, bench.photos[:count]


def stages(bench: Bench) -> str:
    titles = [f"{stage.capitalize()}, ms" for stage in STAGES]
    rows = (stage_row(ours, photos[:LATENCY_PHOTOS]) for ours, photos in each_model(bench))
    return table(["Model", *titles, "Encoder, of peak", "Decoder, of peak"], rows)


def scaling(bench: Bench) -> str:
    rows = (scaling_row(ours, photos, bench.scratch) for ours, photos in each_model(bench))
    return table(["Model", "A folder", "Ten times that", "With heatmaps"], rows)
