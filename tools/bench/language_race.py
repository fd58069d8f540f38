"""Times a language model's writers in turns, each peer in the fastest of its forms."""

import itertools
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean, median

from huggingface_hub import snapshot_download

from tools.bench.contestants import Photos, peak_megabytes
from tools.bench.report import Results
from tools.bench.timing import SETTLE_SECONDS
from tools.bench.writers import LONG, SHORT, LlamaWriter, OurWriter, TransformersWriter, Writing
from tools.capfile.smolvlm_kit import PUBLISHED

PARAGRAPHS = 3
Writer = OurWriter | LlamaWriter | TransformersWriter


def dismiss(writer: Writer) -> None:
    if isinstance(writer, LlamaWriter):
        writer.close()


def fastest(forms: Iterable[Writer], photo: Path) -> Writer:
    tried = []
    for form in forms:
        tried.append((min(form.write(photo, SHORT).first_sentence()[1] for _ in range(2)), form))
        print(f"{form.name}: {tried[-1][0]:.2f} s in its trial", file=sys.stderr)
    best, *others = (form for _, form in sorted(tried, key=lambda pair: pair[0]))
    for form in others:
        dismiss(form)
    return best


def peers_of(name: str, llama_cpp: Path | None, photo: Path, threads: int) -> list[Writer]:
    repository, revision = PUBLISHED[name]
    wanted = ["*.json", "*.txt", "model.safetensors"]
    folder = Path(snapshot_download(repository, revision=revision, allow_patterns=wanted))
    forms = (TransformersWriter(folder, kind, threads) for kind in ("float32", "bfloat16"))
    peers: list[Writer] = [fastest(forms, photo)]
    if llama_cpp:
        builds = (
            LlamaWriter(
                llama_cpp,
                llama_cpp / f"{name}-{text}.gguf",
                llama_cpp / f"mmproj-{name}-{vision}.gguf",
                threads,
            )
            for text, vision in itertools.product(("q8_0", "f16"), repeat=2)
        )
        peers.insert(0, fastest(builds, photo))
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
