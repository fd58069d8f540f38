"""What is measured of our program alone: its stages, and how it scales."""

import shutil
import subprocess
from functools import partial
from pathlib import Path
from statistics import median

from tools.bench.contestants import Ours, Photos, peak_megabytes, timed
from tools.bench.timing import LATENCY_PHOTOS, in_turns
from tools.capfile.model_file import ModelFile

STAGES = ("read", "resize", "encode", "decode")
STAGE_TITLES = f"| Model | {', ms | '.join(STAGES)}, ms | Encoder, of peak | Decoder, of peak |"


def bytes_a_step(file: ModelFile) -> int:
    """The weights that a decoder reads for each token."""
    once = ("vit.", "pool.", "memory.", "slots.", "embedding.", "connector.", "readout.")
    convolutions = {entry.get("layer") for entry in file.header["encoder"].get("operations", [])}
    return sum(
        entry["shape"][0] * entry["shape"][1] * (9 if "group" in entry else 8) // 8
        for name, entry in file.header["tensors"].items()
        if entry["type"] == "int8" and not name.startswith(once)
        if name.removesuffix(".weight") not in convolutions
    )


def stage_row(ours: Ours, photos: Photos, multiply_adds: int) -> str:
    """On one thread: the encoder against the core's int8 rate, the decoder against its memory's."""
    rows, step = ours.measure("stages", photos, 1), bytes_a_step(ModelFile.read(ours.model))
    cells = [f"{1000 * median(row[stage] for row in rows):.1f}" for stage in STAGES]
    peak, memory = (max(row[key] for row in rows) for key in ("peak", "memory_peak"))
    rate = multiply_adds / median(row["encode"] for row in rows)
    reading = median((row["words"] + 1) * step / row["decode"] for row in rows)
    cells.append(f"{rate / peak:.0%} of {peak / 1e9:.0f} G/s" if peak else "unknown")
    cells.append(f"{reading / memory:.0%} of {memory / 1e9:.0f} GB/s")
    return f"| `{ours.model.stem}` | {' | '.join(cells)} |"


def scaling(ours: Ours, photos: Photos, folder: Path) -> str:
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
    return f"| `{ours.model.stem}` | {' | '.join(cells)} |"


def large_photos(ours: Ours, photos: Photos, big: Photos, rounds: int) -> list[str]:
    sets = {"small": photos[:LATENCY_PHOTOS], **{photo.name: [photo] * 5 for photo in big}}
    seconds = in_turns({name: partial(ours.latency, own) for name, own in sets.items()}, rounds)
    return [
        f"With {ours.model.stem}, {photo.name} ({photo.stat().st_size / 1e6:.1f} MB) takes "
        f"{seconds[photo.name] / seconds['small']:.1f} times a 640x480 JPEG."
        for photo in big
    ]
