"""Installs models."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any

from ._native import PULL_LISTENER, FilePath, call

STAGES = ("waiting", "downloading", "checking", "converting")


@dataclass(frozen=True)
class PullProgress:
    stage: str  # one of STAGES
    bytes: int
    total_bytes: int  # of a download


def pull(
    name: str,
    folder: FilePath | None = None,
    *,
    on_progress: Callable[[PullProgress], object] | None = None,
) -> None:
    """Install a model in the user's cache, unless it is there already. `folder` holds its published
    files, in place of a download. A pull that was interrupted goes on where it stopped."""
    stopped = threading.Event()
    raised: list[BaseException] = []

    def hear(pointer: Any, _: int) -> bool:
        now = pointer.contents
        try:
            if on_progress:
                on_progress(PullProgress(STAGES[now.stage], now.bytes, now.total_bytes))
        except BaseException as error:  # ctypes would swallow it
            raised.append(error)
            stopped.set()
        return not stopped.is_set()

    source = None if folder is None else os.fsencode(folder)
    arguments = (os.fsencode(name), source, PULL_LISTENER(hear), None)
    # On another thread, because Ctrl-C would be lost if it struck as the listener was entered.
    with ThreadPoolExecutor(1) as thread:
        try:
            pulling = thread.submit(call, "pull", *arguments, subject=name)
            while not pulling.done():
                wait([pulling], 0.1)  # on Windows, Ctrl-C cannot break into a wait
            pulling.result()
        finally:
            stopped.set()
            if raised:
                raise raised[0] from None
