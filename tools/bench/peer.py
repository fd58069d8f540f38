"""One peer in a process of its own: peer.py KIND FOLDER THREADS, then a JSON request a line.

Each runtime is imported only where it is used, so that a peer pays for its own start alone.
"""

import json
import math
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from caption import Captioner, Grid
from numpy.typing import NDArray
from PIL import Image

from tools.networks.search import Rules, Step, beam_search

BEAM = 3
Encode = Callable[[NDArray[np.uint8]], NDArray[np.float32]]
Begin = Callable[[NDArray[np.float32]], Step]


def load_pixels(path: str, side: int) -> NDArray[np.uint8]:
    with Image.open(path) as image:
        image.draft("RGB", (side * 3 // 2, side * 3 // 2))  # the reduction that we use too
        return np.asarray(image.convert("RGB").resize((side, side), Image.Resampling.BICUBIC))


def start_pytorch(folder: Path, threads: int) -> tuple[Encode, Begin]:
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


def start_onnx(folder: Path, threads: int) -> tuple[Encode, Begin]:
    import onnxruntime

    # One pool for the three sessions, or each would spin while another works.
    onnxruntime.set_global_thread_pool_sizes(threads, 1)
    options = onnxruntime.SessionOptions()
    options.use_per_session_threads = False
    sessions = {
        part: onnxruntime.InferenceSession(folder / f"{part}-int8.onnx", options)
        for part in ("encoder", "begin", "step")
    }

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

    def caption(self, paths: Sequence[str], encoder_batch: int) -> list[str]:
        pixels = np.stack([load_pixels(path, self.side) for path in paths])
        starts = range(0, len(paths), encoder_batch)
        grids = np.concatenate([self.encode(pixels[i : i + encoder_batch]) for i in starts])
        found = beam_search(self.begin(grids), self.rules, len(paths), BEAM)
        return [" ".join(candidates[0]).capitalize() + "." for candidates in found]


def start_vit(kind: str, folder: Path, threads: int) -> Encode:
    if kind == "pytorch":
        import torch

        torch.set_num_threads(threads)
        vit = torch.load(folder / "vit.pt", weights_only=False)  # which this run has just saved
        return lambda pixels: vit(torch.from_numpy(pixels)).numpy()
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(folder / "encoder-int8.onnx", options)
    return lambda pixels: session.run(None, {"input0": pixels})[0]


class VitPeer:
    """It runs the encoder, and is lent our own decoder, so that the search is the same."""

    def __init__(self, kind: str, folder: Path, threads: int, settings: dict[str, Any]) -> None:
        self.side, self.encode = settings["side"], start_vit(kind, folder, threads)
        self.engine, self.effort = Captioner(settings["model"], 1), settings["effort"]

    def grid_of(self, tokens: NDArray[np.float32]) -> Grid:
        """As tools.networks.grids packs one, without importing PyTorch."""
        side = math.isqrt(len(tokens))
        summary, cells = np.split(tokens, [len(tokens) - side * side])
        slices = np.pad(summary.ravel(), (0, -summary.size % len(cells))).reshape(len(cells), -1)
        values = np.concatenate([cells, slices], 1)
        return Grid((side, side, values.shape[1]), values.tobytes())

    def caption(self, paths: Sequence[str], encoder_batch: int) -> list[str]:
        pixels = np.stack([load_pixels(path, self.side) for path in paths])
        starts = range(0, len(paths), encoder_batch)
        found = np.concatenate([self.encode(pixels[i : i + encoder_batch]) for i in starts])
        return [
            self.engine.caption(self.grid_of(tokens), effort=self.effort).text for tokens in found
        ]


class BlipPeer:
    """BLIP as its model card runs it, but with our beam."""

    def __init__(self, folder: Path, threads: int) -> None:
        import torch
        import transformers

        torch.set_num_threads(threads)
        self.processor: Any = transformers.AutoProcessor.from_pretrained(folder)
        self.model: Any = transformers.BlipForConditionalGeneration.from_pretrained(folder)

    def caption(self, paths: Sequence[str], batch: int) -> list[str]:
        captions = []
        for first in range(0, len(paths), batch):
            images = [Image.open(path).convert("RGB") for path in paths[first : first + batch]]
            inputs = self.processor(images=images, return_tensors="pt")
            tokens = self.model.generate(**inputs, num_beams=BEAM, max_new_tokens=20)
            captions += self.processor.batch_decode(tokens, skip_special_tokens=True)
        return captions


def start_peer(kind: str, folder: Path, threads: int) -> CnnPeer | VitPeer | BlipPeer:
    if kind == "transformers":
        return BlipPeer(folder, threads)
    settings = json.loads((folder / "settings.json").read_text())
    return (VitPeer if settings["encoder"] == "vit" else CnnPeer)(kind, folder, threads, settings)


def main(kind: str, folder: str, threads: str) -> None:
    peer = start_peer(kind, Path(folder), int(threads))
    for line in sys.stdin:
        paths, encoder_batch, decoder_batch = json.loads(line)
        captions, seconds = [], []
        for first in range(0, len(paths), decoder_batch):
            start = time.perf_counter()
            captions += peer.caption(paths[first : first + decoder_batch], encoder_batch)
            seconds.append(time.perf_counter() - start)
        print(json.dumps({"captions": captions, "seconds": seconds}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
