"""One peer in a process of its own: peer.py KIND FOLDER THREADS, then a JSON request a line.

Each runtime is imported only where it is used, so that a peer pays for its own start alone.
"""

import json
import sys
import time
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from tools.bench.lent_decoder import LentDecoder
from tools.networks.search import Rules, Step, beam_search

BEAM = 3
Tower = Callable[[NDArray[Any]], NDArray[np.float32]]
Begin = Callable[[NDArray[np.float32]], Step]


class Captioned(NamedTuple):
    text: str
    cosine: float | None = None  # with the picture, if it was checked
    check_seconds: float = 0


@cache
def learn_heic() -> None:
    import pillow_heif

    pillow_heif.register_heif_opener(decode_threads=1)


def load_pixels(path: str, side: int) -> NDArray[np.uint8]:
    """A draft is a JPEG at as little as an eighth of its size, or a HEIC's thumbnail."""
    is_heic = path.lower().endswith((".heic", ".heif"))
    if is_heic:
        learn_heic()
    with Image.open(path) as image:
        least = side if is_heic else side * 3 // 2  # as in our own readers
        image.draft("RGB", (least, least))
        small = image.convert("RGB").resize((side, side), Image.Resampling.BICUBIC)
    ImageOps.exif_transpose(small, in_place=True)
    return np.asarray(small)


def in_batches(run: Callable[[Any], NDArray[np.float32]], rows: Any, size: int) -> NDArray[Any]:
    return np.concatenate([run(rows[first : first + size]) for first in range(0, len(rows), size)])


@cache
def onnx_options(threads: int) -> Any:
    """One pool for all the sessions, or each would spin while another works."""
    import onnxruntime

    onnxruntime.set_global_thread_pool_sizes(threads, 1)
    options = onnxruntime.SessionOptions()
    options.use_per_session_threads = False
    return options


def onnx_session(folder: Path, threads: int, part: str) -> Any:
    import onnxruntime

    return onnxruntime.InferenceSession(folder / f"{part}-int8.onnx", onnx_options(threads))


def start_pytorch(folder: Path, threads: int) -> tuple[Tower, Begin]:
    import torch

    from tools.bench.modules import EncoderModule
    from tools.networks.cnn import Cnn
    from tools.networks.lstm import LstmDecoder, lstm_search_step
    from tools.training.workspace import Workspace

    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    encoder, decoder = Workspace(folder).load_encoder(), Workspace(folder).load_best()[0]
    assert isinstance(encoder, Cnn) and isinstance(decoder, LstmDecoder)
    example = torch.zeros(1, encoder.side, encoder.side, 3, dtype=torch.uint8)
    traced = torch.jit.trace(EncoderModule(encoder).eval(), example, check_trace=False)
    network = torch.jit.optimize_for_inference(traced)
    return (
        lambda pixels: network(torch.from_numpy(pixels)).numpy(),
        lambda grids: lstm_search_step(decoder, torch.from_numpy(grids)),
    )


def start_onnx(folder: Path, threads: int) -> tuple[Tower, Begin]:
    sessions = {part: onnx_session(folder, threads, part) for part in ("encoder", "begin", "step")}

    def run(part: str, *inputs: NDArray[Any]) -> list[NDArray[np.float32]]:
        return list(sessions[part].run(None, {f"input{i}": v for i, v in enumerate(inputs)}))

    def begin(grids: NDArray[np.float32]) -> Step:
        cells = grids.reshape(len(grids), -1, grids.shape[-1])
        keys, *state = run("begin", cells)

        def step(tokens: NDArray[np.int64], parents: NDArray[np.int64]) -> NDArray[np.float32]:
            scores, *state[:] = run("step", tokens, parents, cells, keys, *state)
            return scores

        return step

    return lambda pixels: run("encoder", pixels)[0], begin


class CnnPeer:
    def __init__(self, kind: str, folder: Path, threads: int, settings: dict[str, Any]) -> None:
        self.side, self.rules = settings["side"], Rules(settings["language"])
        start = start_pytorch if kind == "pytorch" else start_onnx
        self.encode, self.begin = start(folder, threads)

    def caption(self, paths: Sequence[str], batch: int, _checks: bool) -> list[Captioned]:
        pixels = np.stack([load_pixels(path, self.side) for path in paths])
        grids = in_batches(self.encode, pixels, batch)
        found = beam_search(self.begin(grids), self.rules, len(paths), BEAM)
        return [Captioned(" ".join(candidates[0]).capitalize() + ".") for candidates in found]


def start_tower(kind: str, folder: Path, threads: int, part: str) -> Tower:
    if kind == "pytorch":
        import torch

        torch.set_num_threads(threads)
        tower = torch.load(folder / f"{part}.pt", weights_only=False)  # which `convert` has saved
        return lambda values: tower(torch.from_numpy(values)).numpy()
    session = onnx_session(folder, threads, part)
    return lambda values: session.run(None, {"input0": values})[0]


class TextTower:
    """The words' vectors are mapped from a file, since a run needs few of them."""

    def __init__(self, kind: str, folder: Path, threads: int) -> None:
        from tokenizers import Tokenizer

        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.words = np.load(folder / "words.npy", mmap_mode="r")
        self.scales = np.load(folder / "word-scales.npy")
        self.run = start_tower(kind, folder, threads, "text")

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        tokens = np.array([self.tokenizer.encode(text.lower()).ids for text in texts])
        return self.run((self.words[tokens].astype(np.float32) - 128) * self.scales[tokens, None])


class VitPeer:
    """It runs the encoder and any text tower, and is lent our own decoder, so that the search is
    the same."""

    def __init__(self, kind: str, folder: Path, threads: int, settings: dict[str, Any]) -> None:
        self.side, self.encode = settings["side"], start_tower(kind, folder, threads, "encoder")
        self.decoder = LentDecoder(settings["model"])
        self.text_tower = TextTower(kind, folder, threads) if settings["checks"] else None

    def caption(self, paths: Sequence[str], batch: int, checks: bool) -> list[Captioned]:
        pixels = np.stack([load_pixels(path, self.side) for path in paths])
        decoded = self.decoder.decode(list(in_batches(self.encode, pixels, batch)))
        texts = [own.text for own in decoded]
        if not (checks and self.text_tower):
            return [Captioned(text) for text in texts]
        start = time.perf_counter()
        vectors = in_batches(self.text_tower.embed, texts, batch)
        seconds = (time.perf_counter() - start) / len(texts)
        return [
            Captioned(own.text, float(vector @ np.asarray(own.vector)), seconds)
            for own, vector in zip(decoded, vectors, strict=True)
        ]


class BlipPeer:
    """BLIP as its model card runs it, but with our beam."""

    def __init__(self, folder: Path, threads: int) -> None:
        import torch
        import transformers

        torch.set_num_threads(threads)
        self.processor: Any = transformers.AutoProcessor.from_pretrained(folder)
        self.model: Any = transformers.BlipForConditionalGeneration.from_pretrained(folder)

    def caption(self, paths: Sequence[str], batch: int, _checks: bool) -> list[Captioned]:
        captions = []
        for first in range(0, len(paths), batch):
            images = [Image.open(path).convert("RGB") for path in paths[first : first + batch]]
            inputs = self.processor(images=images, return_tensors="pt")
            tokens = self.model.generate(**inputs, num_beams=BEAM, max_new_tokens=20)
            captions += self.processor.batch_decode(tokens, skip_special_tokens=True)
        return [Captioned(text) for text in captions]


def start_peer(kind: str, folder: Path, threads: int) -> CnnPeer | VitPeer | BlipPeer:
    if kind == "transformers":
        return BlipPeer(folder, threads)
    settings = json.loads((folder / "settings.json").read_text())
    return (VitPeer if settings["is_vit"] else CnnPeer)(kind, folder, threads, settings)


def main(kind: str, folder: str, threads: str) -> None:
    peer = start_peer(kind, Path(folder), int(threads))
    for line in sys.stdin:
        paths, encoder_batch, decoder_batch, checks = json.loads(line)
        captions, seconds, cpu_start = [], [], time.process_time()
        for first in range(0, len(paths), decoder_batch):
            start = time.perf_counter()
            captions += peer.caption(paths[first : first + decoder_batch], encoder_batch, checks)
            seconds.append(time.perf_counter() - start)
        reply = {"captions": captions, "seconds": seconds, "cpu": time.process_time() - cpu_start}
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
