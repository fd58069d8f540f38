"""Our decoder for a peer's grids, through the C interface, so that lending it costs little."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from caption._native import HANDLE, Handle, Job, call, library
from numpy.typing import NDArray

library.caption_options_skip_match.argtypes = [HANDLE, ctypes.c_bool]
library.caption_result_vector.argtypes = [HANDLE]
library.caption_result_vector.restype = ctypes.POINTER(ctypes.c_float)


@dataclass
class Decoded:
    text: str
    vector: NDArray[np.float32] | None  # the picture's, if the model has a text tower


def as_grid(tokens: NDArray[np.float32]) -> Handle:
    """As tools.networks.grids packs one, without importing PyTorch."""
    side = int(len(tokens) ** 0.5)
    summary, cells = np.split(tokens, [len(tokens) - side * side])
    slices = np.pad(summary.ravel(), (0, -summary.size % len(cells))).reshape(len(cells), -1)
    values = np.concatenate([cells, slices], 1)
    return Handle("grid", call("grid_new", values.tobytes(), side, side, values.shape[1]))


class LentDecoder:
    """It leaves the caption's check to the peer."""

    def __init__(self, model: str) -> None:
        self.model = Handle("model", call("model_open", model.encode()))
        self.context = Handle("context", call("context_new", self.model, 1), self.model)
        self.options = Handle("options", call("options_new", self.model), self.model)
        library.caption_options_skip_match(self.options, True)

    def decode(self, encoded: Sequence[NDArray[np.float32]]) -> list[Decoded]:
        grids, jobs = list(map(as_grid, encoded)), (Job * len(encoded))()
        for job, grid in zip(jobs, grids, strict=True):
            job.grid, job.options = grid._as_parameter_, self.options._as_parameter_
        library.caption_describe_batch(self.context, jobs, len(jobs))
        return [self.read(job, encoded[0].shape[1]) for job in jobs]

    @staticmethod
    def read(job: Job, width: int) -> Decoded:
        if not job.result:
            raise job.error.as_exception()
        result = Handle("result", job.result)
        text = library.caption_result_sentence(result, 0).contents.text.decode()
        vector = library.caption_result_vector(result)
        return Decoded(text, np.ctypeslib.as_array(vector, [width]).copy() if vector else None)
