"""The frozen encoder's grids, made once by the C engine and kept on disk."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from caption import Captioner, CaptionError, Grid
from numpy.typing import DTypeLike, NDArray
from tqdm import tqdm

from tools.data.views import View, to_image

MISSING, DONE, UNREADABLE = 0, 1, 2
CHUNK = 256


def grid_array(grid: Grid) -> NDArray[np.float32]:
    return np.frombuffer(grid.data, np.float32).reshape(grid.shape)


def as_float16(grid: NDArray[np.float32]) -> NDArray[Any]:
    return grid.astype(np.float16)


def open_array(path: Path, dtype: DTypeLike, shape: tuple[int, ...]) -> np.memmap:
    return np.memmap(path, dtype, "r+" if path.exists() else "w+", shape=shape)


def cache_grids(
    views: Sequence[View],
    encoder_file: Path,
    stem: Path,
    threads: int,
    stored: Callable[[NDArray[np.float32]], NDArray[Any]] = as_float16,
) -> tuple[NDArray[Any], list[int]]:
    """Each view's grid as it is `stored`, and the indices of the views that could be read."""
    first = Captioner(encoder_file, threads=1)
    side = first.input_side
    sample = stored(grid_array(first.encode(to_image(np.zeros((1, 1, 3), np.uint8)))))
    grids = open_array(stem.with_suffix(".grids"), sample.dtype, (len(views), *sample.shape))
    states = open_array(stem.with_suffix(".states"), np.uint8, (len(views),))
    with stem.with_suffix(".grids").open("r+b") as file:
        # A full disk is then an error now, not a bus error later.
        os.posix_fallocate(file.fileno(), 0, grids.nbytes)
    local = threading.local()

    def start_thread() -> None:
        local.engine = Captioner(encoder_file, threads=1)

    def encode(index: int) -> int:
        try:
            grid = local.engine.encode(to_image(views[index].pixels(side)))
        except CaptionError as error:
            tqdm.write(f"skipping {error}")
            return UNREADABLE
        grids[index] = stored(grid_array(grid))
        return DONE

    missing = np.flatnonzero(states == MISSING)
    done = len(views) - len(missing)
    with (
        ThreadPoolExecutor(threads, initializer=start_thread) as pool,
        tqdm(desc=f"{stem.name} grids", total=len(views), initial=done, unit="photo") as progress,
    ):
        for start in range(0, len(missing), CHUNK):
            chunk = missing[start : start + CHUNK]
            outcomes = list(pool.map(encode, chunk))
            grids.flush()  # before the states, which vouch for the grids
            states[chunk] = outcomes
            progress.update(len(chunk))
    return grids, np.flatnonzero(states == DONE).tolist()
