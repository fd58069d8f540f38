"""Finding photos through an index."""

import ctypes
import datetime
import os
import threading
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from ._native import (
    INDEX_LISTENER,
    CaptionError,
    FilePath,
    Handle,
    IndexSetup,
    Query,
    call,
    library,
)

Date = str | datetime.date


@dataclass(frozen=True)
class Found:
    """`caption` and `tags` are a person's own where there are any, and otherwise the model's."""

    file: Path
    score: float
    caption: str
    tags: tuple[str, ...]
    taken: str
    time: float | None  # seconds into a video
    id: int  # follows a photo that is moved


@dataclass(frozen=True)
class IndexProgress:
    done: int
    total: int
    file: Path
    failure: str | None  # why this file, or its sidecar, could not be read


class Index:
    """The index of some folders, which `caption-find` shares. Calls on one object take turns."""

    def __init__(
        self,
        *folders: FilePath,
        file: FilePath | None = None,
        model: FilePath = "siglip2-transformer",
        videos: bool = False,
        read: str | None = None,
        threads: int = 0,
    ) -> None:
        """`file` is in the user's cache unless it is given. `read` names the languages of any print
        to read, such as "eng"."""
        if not folders:
            raise TypeError("give at least one folder")
        opened = Handle("model", call("model_open", os.fsencode(model), subject=os.fspath(model)))
        setup = IndexSetup(
            folders=(ctypes.c_char_p * len(folders))(*map(os.fsencode, folders)),
            folder_count=len(folders),
            file=None if file is None else os.fsencode(file),
            read=None if read is None else read.encode(),
            threads=threads,
            has_videos=videos,
        )
        self._index = Handle("index", call("index_open", opened, setup), opened)
        self._lock = threading.Lock()
        self._is_refreshed = False

    def refresh(self, on_progress: Callable[[IndexProgress], object] | None = None) -> None:
        """Index what has changed. `on_progress` hears of each file, from any thread."""
        raised: list[BaseException] = []

        def hear(pointer: Any, _: int) -> bool:
            own = pointer.contents
            try:
                if on_progress:
                    failure = own.failure and own.failure.decode(errors="replace")
                    on_progress(IndexProgress(own.done, own.total, _path(own.path), failure))
            except BaseException as error:  # ctypes would swallow it
                raised.append(error)
            return not raised

        try:
            with self._lock:
                call("index_refresh", self._index, INDEX_LISTENER(hear), None)
        except CaptionError:
            if not raised:
                raise
        if raised:
            raise raised[0]
        self._is_refreshed = True

    def find(
        self,
        text: str | None = None,
        *,
        like: FilePath | None = None,
        after: Date | None = None,
        before: Date | None = None,
        limit: int = 20,
        min_score: float = 0.5,
        rescan: bool | None = None,
    ) -> list[Found]:
        """The best first; with no `text` and no `like`, every photo by its path. A `limit` of 0 is
        none. Unless `rescan` says otherwise, only an object's first search refreshes the index."""
        if limit < 0:
            raise ValueError("limit cannot be negative")
        query = Query(
            text=None if text is None else text.encode(),
            like_file=None if like is None else os.fsencode(like),
            after=_date(after),
            before=_date(before),
            limit=limit,
            min_score=min_score,
        )
        call("query_check", query)
        if rescan or (rescan is None and not self._is_refreshed):
            self.refresh()
        with self._lock:
            entries = Handle("entries", call("index_find", self._index, query))
        pointers = (library.caption_entries_at(entries, position) for position in count())
        return [_found(pointer.contents) for pointer in takewhile(bool, pointers)]


def _path(name: bytes) -> Path:
    return Path(os.fsdecode(name))


def _date(date: Date | None) -> bytes | None:
    if isinstance(date, datetime.datetime):
        date = f"{date:%Y-%m-%dT%H:%M:%S}"
    return None if date is None else str(date).encode()


def _found(entry: Any) -> Found:
    tags = takewhile(lambda tag: tag is not None, (entry.tags[i] for i in count()))
    return Found(
        file=_path(entry.path),
        score=entry.score,
        caption=entry.caption.decode(errors="replace"),
        tags=tuple(tag.decode(errors="replace") for tag in tags),
        taken=entry.taken.decode(),
        time=entry.moment if entry.moment >= 0 else None,
        id=entry.id,
    )
