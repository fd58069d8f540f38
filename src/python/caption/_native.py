"""The declarations of caption.h, for ctypes."""

import ctypes
import os
import sys
from ctypes import POINTER, c_bool, c_char, c_char_p, c_float, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

FilePath = str | os.PathLike[str]
BAD_INPUT = 1
MAX_RUNNERS_UP = 4


class CaptionError(Exception):
    """A failure in the engine; `status` is the `caption_status` of caption.h."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class Error(ctypes.Structure):
    _fields_ = (("status", c_int), ("message", c_char * 252))

    def as_exception(self, subject: str | None = None) -> CaptionError:
        message = self.message.decode(errors="replace")
        return CaptionError(message if subject is None else f"{subject}: {message}", self.status)


class RunnerUp(ctypes.Structure):
    _fields_ = (("text", c_char_p), ("probability", c_float))


class Word(ctypes.Structure):
    _fields_ = (
        ("text", c_char_p),
        ("probability", c_float),
        ("focus_x", c_float),
        ("focus_y", c_float),
        ("attention", POINTER(c_float)),
        ("is_unknown", c_bool),
        ("is_keyword", c_bool),
        ("spelling", c_char_p),
        ("runner_up_count", c_int),
        ("runners_up", RunnerUp * MAX_RUNNERS_UP),
    )


class Sentence(ctypes.Structure):
    _fields_ = (
        ("text", c_char_p),
        ("confidence", c_float),
        ("word_count", c_int),
        ("rows", c_int),
        ("columns", c_int),
    )


class Tag(ctypes.Structure):
    _fields_ = (("text", c_char_p), ("probability", c_float))


class PrintedWord(ctypes.Structure):
    _fields_ = (("text", c_char_p), ("confidence", c_float), ("box", c_int * 4), ("line", c_int))


class Reading(ctypes.Structure):
    _fields_ = (("text", c_char_p), ("word_count", c_int), ("size", c_int * 2), ("turn", c_int))


class Ending(ctypes.Structure):
    _fields_ = (
        ("reason", c_char_p),
        ("prompt_tokens", c_int),
        ("written_tokens", c_int),
        ("cached_tokens", c_int),
    )


class PullProgress(ctypes.Structure):
    _fields_ = (("stage", c_int), ("bytes", c_uint64), ("total_bytes", c_uint64))


class Option(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("type", c_int),
        ("usual", c_char_p),
        ("most", c_int),
        ("choices", POINTER(c_char_p)),
    )


class Job(ctypes.Structure):
    _fields_ = (
        ("image", c_void_p),
        ("grid", c_void_p),
        ("options", c_void_p),
        ("result", c_void_p),
        ("error", Error),
    )


class IndexSetup(ctypes.Structure):
    _fields_ = (
        ("folders", POINTER(c_char_p)),
        ("folder_count", c_int),
        ("excluded", c_char_p),
        ("file", c_char_p),
        ("read", c_char_p),
        ("threads", c_int),
        ("has_videos", c_bool),
    )


class IndexProgress(ctypes.Structure):
    _fields_ = (("done", c_size_t), ("total", c_size_t), ("path", c_char_p), ("failure", c_char_p))


class Query(ctypes.Structure):
    _fields_ = (
        ("text", c_char_p),
        ("like_file", c_char_p),
        ("like_id", ctypes.c_int64),
        ("after", c_char_p),
        ("before", c_char_p),
        ("limit", c_size_t),
        ("min_score", c_float),
    )


class Entry(ctypes.Structure):
    _fields_ = (
        ("id", ctypes.c_int64),
        ("path", c_char_p),
        ("caption", c_char_p),
        ("model_caption", c_char_p),
        ("tags", POINTER(c_char_p)),
        ("model_tags", POINTER(c_char_p)),
        ("text", c_char_p),
        ("taken", c_char_p),
        ("doubt", c_char_p),
        ("match", c_float),
        ("score", c_float),
        ("moment", ctypes.c_double),
        ("is_edited", c_bool),
    )


HANDLE = c_void_p
ERROR = POINTER(Error)
LISTENER = ctypes.CFUNCTYPE(c_bool, c_char_p, c_void_p)
PULL_LISTENER = ctypes.CFUNCTYPE(c_bool, POINTER(PullProgress), c_void_p)
INDEX_LISTENER = ctypes.CFUNCTYPE(c_bool, POINTER(IndexProgress), c_void_p)
SIGNATURES: dict[str, list[Any]] = {  # the result, then the arguments
    "version": [c_char_p],
    "available_cores": [c_int],
    "pull": [c_int, c_char_p, c_char_p, PULL_LISTENER, c_void_p, ERROR],
    "model_open": [HANDLE, c_char_p, ERROR],
    "model_name": [c_char_p, HANDLE],
    "model_input_side": [c_int, HANDLE],
    "image_open": [HANDLE, c_char_p, c_int, ERROR],
    "image_decode": [HANDLE, c_char_p, c_size_t, c_int, ERROR],
    "image_from_rgb": [HANDLE, c_char_p, c_int, c_int, ERROR],
    "image_from_pixels": [HANDLE, c_char_p, c_int, c_int, c_size_t, c_int, ERROR],
    "image_resize": [HANDLE, HANDLE, c_int, c_int, ERROR],
    "image_pixels": [HANDLE, HANDLE],
    "grid_new": [HANDLE, c_char_p, c_int, c_int, c_int, ERROR],
    "grid_note": [c_char_p, HANDLE],
    "grid_with_note": [HANDLE, HANDLE, c_char_p, ERROR],
    "grid_values": [HANDLE, HANDLE],
    "options_new": [HANDLE, HANDLE, ERROR],
    "option_at": [POINTER(Option), c_int],
    "options_set": [c_int, HANDLE, c_char_p, c_char_p, ERROR],
    "options_input_side": [c_int, HANDLE],
    "options_set_listener": [None, HANDLE, LISTENER, c_void_p],
    "options_add_message": [c_int, HANDLE, c_int, c_char_p, POINTER(HANDLE), c_int, ERROR],
    "cache_new": [HANDLE, c_size_t, ERROR],
    "context_set_cache": [None, HANDLE, HANDLE],
    "context_new": [HANDLE, HANDLE, c_int, ERROR],
    "encode": [HANDLE, HANDLE, HANDLE, ERROR],
    "describe_batch": [c_int, HANDLE, POINTER(Job), c_int],
    "translate": [HANDLE, HANDLE, c_char_p, c_int, ERROR],
    "result_source_word": [c_char_p, HANDLE, c_int],
    "result_sentence": [POINTER(Sentence), HANDLE, c_int],
    "result_tag": [POINTER(Tag), HANDLE, c_int],
    "result_model": [c_char_p, HANDLE],
    "result_ending": [POINTER(Ending), HANDLE],
    "result_warning": [c_char_p, HANDLE],
    "result_doubt": [c_char_p, HANDLE],
    "result_match": [c_float, HANDLE],
    "result_reading": [POINTER(Reading), HANDLE],
    "reading_word": [POINTER(PrintedWord), POINTER(Reading), c_int],
    "sentence_word": [POINTER(Word), POINTER(Sentence), c_int],
    "model_vector_width": [c_int, HANDLE],
    "embed_text": [c_int, HANDLE, c_char_p, POINTER(c_float), ERROR],
    "embed_image": [c_int, HANDLE, HANDLE, POINTER(c_float), ERROR],
    "locate": [HANDLE, HANDLE, HANDLE, c_char_p, ERROR],
    "index_open": [HANDLE, HANDLE, POINTER(IndexSetup), ERROR],
    "index_refresh": [c_int, HANDLE, INDEX_LISTENER, c_void_p, ERROR],
    "query_check": [c_int, POINTER(Query), ERROR],
    "index_find": [HANDLE, HANDLE, POINTER(Query), ERROR],
    "entries_at": [POINTER(Entry), HANDLE, c_size_t],
    **{f"image_{size}": [c_int, HANDLE] for size in ("width", "height")},
    **{f"grid_{size}": [c_int, HANDLE] for size in ("rows", "columns", "channels")},
    **{
        f"{kind}_free": [None, HANDLE]
        for kind in "model image grid options context result cache index entries".split()
    },
}

# On Windows it lies with the programs and the libraries that it needs.
LIBRARY_FILES = {"win32": "bin/libcaption.dll", "darwin": "libcaption.dylib"}
library = ctypes.CDLL(str(Path(__file__).parent / LIBRARY_FILES.get(sys.platform, "libcaption.so")))
for name, (result, *arguments) in SIGNATURES.items():
    function = getattr(library, f"caption_{name}")
    function.restype, function.argtypes = result, arguments


def call(name: str, *arguments: Any, subject: str | None = None) -> Any:
    """Call a function that takes an error, and raise if it fails."""
    error = Error()
    function = getattr(library, f"caption_{name}")
    result = function(*arguments, error)
    returns_status = function.restype is c_int
    failed = result != 0 if returns_status else result is None
    if failed:
        raise error.as_exception(subject)
    return result


class Handle:
    """Owns one of the library's objects, and keeps alive the one that it was made from."""

    def __init__(self, kind: str, pointer: int, parent: "Handle | None" = None) -> None:
        self._as_parameter_ = c_void_p(pointer)
        self._free = getattr(library, f"caption_{kind}_free")
        self._parent = parent

    def __del__(self) -> None:
        self._free(self._as_parameter_)
