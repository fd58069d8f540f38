"""Times a language model's writers in turns, each peer in the fastest of its forms."""

import itertools
import os
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean, median

from huggingface_hub import snapshot_download

from tools.bench.contestants import Photos, cpu_seconds, peak_megabytes, remembered
from tools.bench.report import Results, comparison_table
from tools.bench.setting import Bench
from tools.bench.timing import SETTLE_SECONDS
from tools.bench.writers import LONG, SHORT, LlamaWriter, OurWriter, TransformersWriter, Writing
from tools.capfile.smolvlm_kit import PUBLISHED

PARAGRAPHS = 3
PRECISIONS = ("float32", "bfloat16")
Writer = OurWriter | LlamaWriter | TransformersWriter


def dismiss(writer: Writer) -> None:
    if isinstance(writer, LlamaWriter):
        writer.close()


def cpu_cost(writer: LlamaWriter | TransformersWriter, photo: Path) -> float:
    """Processor time, so that a busy machine chooses as an idle one does."""
    process = writer.process.pid if isinstance(writer, LlamaWriter) else os.getpid()
    start = cpu_seconds(process)
    writer.write(photo, SHORT)
    cost = cpu_seconds(process) - start
    dismiss(writer)
    print(f"{writer.name}: {cost:.2f} s of a processor in its trial", file=sys.stderr)
    return cost


def fastest_form(
    start: Callable[[str, int], LlamaWriter | TransformersWriter],
    forms: Sequence[str],
    choice: Path,
    photo: Path,
) -> Callable[[int], Writer]:
    def try_out() -> str:
        return min(forms, key=lambda form: cpu_cost(start(form, 1), photo))

    return partial(start, remembered(choice, try_out))


def peers_of(bench: Bench, name: str) -> list[Callable[[int], Writer]]:
    """Each starts a peer on so many threads."""
    files, photo, peers = bench.peers / name, bench.photos[0], []
    files.mkdir(parents=True, exist_ok=True)
    if build := bench.llama_cpp:

        def llama_cpp(form: str, threads: int) -> LlamaWriter:
            return LlamaWriter(build, build / f"{name}-q8_0.gguf", build / form, threads)

        forms = sorted(path.name for path in build.glob(f"mmproj-{name}-*.gguf"))
        peers.append(fastest_form(llama_cpp, forms, files / "llama.cpp-form", photo))
    if bench.has_pytorch:
        repository, revision = PUBLISHED[name]
        wanted = ["*.json", "*.txt", "model.safetensors"]
        folder = Path(snapshot_download(repository, revision=revision, allow_patterns=wanted))
        start = partial(TransformersWriter, folder)
        peers.append(fastest_form(start, PRECISIONS, files / "transformers-form", photo))
    return peers


def in_turns(writers: Sequence[Writer], photos: Photos, request: str) -> dict[str, list[Writing]]:
    written: dict[str, list[Writing]] = {writer.name: [] for writer in writers}
    for photo, writer in itertools.product(photos, writers):
        time.sleep(SETTLE_SECONDS)
        written[writer.name].append(writer.write(photo, request))
    return written


def race(writers: Sequence[Writer], photos: Photos) -> Results:
    """Each row also has its `captions`. A mean, since captions differ in length."""
    long, short = in_turns(writers, photos[:PARAGRAPHS], LONG), in_turns(writers, photos, SHORT)
    results: Results = {}
    for writer in writers:
        dismiss(writer)
        captions, seconds = zip(*map(Writing.first_sentence, short[writer.name]), strict=True)
        results[writer.name] = {
            "latency": 1000 * fmean(seconds),
            "words": median(map(Writing.words_a_second, long[writer.name])),
            "memory": peak_megabytes(writer.cold_command(photos[0]), ""),
            "captions": captions,
            "setup": f"{fmean(len(caption.split()) for caption in captions):.1f} words a caption",
        }
    return results


def beside_peers(bench: Bench) -> str:
    tables = {}
    for model in bench.language_models:
        ours = OurWriter(bench.build / "caption", model, bench.threads)
        peers = [start(bench.threads) for start in peers_of(bench, model.stem)]
        tables[f"`{model.stem}`"] = bench.scored(
            race([ours, *peers], bench.photos[: bench.written])
        )
    return comparison_table(tables)
