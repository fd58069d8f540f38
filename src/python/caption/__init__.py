"""Captions for photos, with a map of where the model looked for each word.

>>> Captioner().caption("photo.jpg").text
"""

import ctypes
import os
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import count, takewhile
from typing import Any

from ._native import LISTENER, CaptionError, Handle, call, library

__all__ = [
    "Caption",
    "CaptionError",
    "Captioner",
    "Grid",
    "Image",
    "Tag",
    "Translation",
    "Translator",
    "Word",
]
__version__: str = library.caption_version().decode()

STYLES = ("short", "long")
FilePath = str | os.PathLike[str]


@dataclass(frozen=True)
class Word:
    text: str
    probability: float
    focus: tuple[float, float]
    attention: list[list[float]]
    unknown: bool
    spelling: str | None = None  # from a language model: with its case and punctuation


@dataclass(frozen=True)
class Tag:
    text: str
    probability: float


@dataclass(frozen=True)
class Caption:
    """Only the best caption has tags, and a doubt: "blank", "unfamiliar" or None."""

    text: str
    confidence: float
    words: list[Word]
    alternatives: tuple["Caption", ...] = ()
    tags: tuple[Tag, ...] = ()
    doubt: str | None = None
    model: str | None = field(default=None, compare=False)  # that wrote the best caption


@dataclass(frozen=True)
class Translation:
    """Each word's attention is one row, with a column for each source word."""

    text: str
    confidence: float
    words: list[Word]
    source_words: list[str]


@dataclass(frozen=True)
class Grid:
    """The encoder's features, as float32 [rows][columns][channels]."""

    shape: tuple[int, int, int]
    data: bytes
    note: bytes = field(default=b"", compare=False)  # which model made it, if that is known

    def __post_init__(self) -> None:
        if len(self.data) != 4 * self.shape[0] * self.shape[1] * self.shape[2]:
            raise ValueError(f"{len(self.data)} bytes are not a float32 grid of {self.shape}")


class Image:
    """An upright RGB image."""

    def __init__(self, pointer: int) -> None:
        self._handle = Handle("image", pointer)
        self.width: int = library.caption_image_width(pointer)
        self.height: int = library.caption_image_height(pointer)

    @classmethod
    def open(cls, source: FilePath | bytes, min_side: int = 0) -> "Image":
        """Read a file or its bytes. Large photos may shrink, but to no less than `min_side`."""
        if isinstance(source, bytes):
            return cls(call("image_decode", source, len(source), min_side))
        return cls(call("image_open", os.fsencode(source), min_side, subject=os.fspath(source)))

    @classmethod
    def from_rgb(cls, pixels: bytes, width: int, height: int) -> "Image":
        if len(pixels) != width * height * 3:
            raise ValueError(f"{len(pixels)} bytes are not {width}x{height} RGB pixels")
        return cls(call("image_from_rgb", pixels, width, height))

    def resize(self, width: int, height: int) -> "Image":
        return Image(call("image_resize", self._handle, width, height))

    @property
    def pixels(self) -> bytes:
        start = library.caption_image_pixels(self._handle)
        return ctypes.string_at(start, self.width * self.height * 3)


def _read_sentence(pointer: Any) -> Caption:
    sentence = pointer.contents
    columns = sentence.columns
    words = []
    for index in range(sentence.word_count):
        word = library.caption_sentence_word(pointer, index).contents
        rows = [word.attention[row * columns : (row + 1) * columns] for row in range(sentence.rows)]
        focus = (word.focus_x, word.focus_y)
        text, spelling = word.text.decode(), word.spelling and word.spelling.decode()
        words.append(Word(text, word.probability, focus, rows, word.is_unknown, spelling))
    return Caption(sentence.text.decode(), sentence.confidence, words)


def _read_result(result: Handle) -> Caption:
    sentences = (library.caption_result_sentence(result, index) for index in count())
    best, *others = map(_read_sentence, takewhile(bool, sentences))
    found = takewhile(bool, (library.caption_result_tag(result, index) for index in count()))
    tags = tuple(Tag(tag.contents.text.decode(), tag.contents.probability) for tag in found)
    doubt = library.caption_result_doubt(result)
    return replace(best, alternatives=tuple(others), tags=tags, doubt=doubt and doubt.decode())


class _Engine:
    """A model and its threads. Calls release the GIL, and calls on one object take turns."""

    def __init__(self, model: FilePath | None, threads: int) -> None:
        name = None if model is None else os.fsencode(model)
        subject = "the default model" if model is None else os.fspath(model)
        self._model = Handle("model", call("model_open", name, subject=subject))
        self._context = Handle("context", call("context_new", self._model, threads), self._model)
        self._lock = threading.Lock()
        self.model_name: str = library.caption_model_name(self._model).decode()


class Captioner(_Engine):
    def __init__(self, model: FilePath | None = None, threads: int = 0) -> None:
        """`model` is a file or an installed model's name; 0 threads means every core."""
        super().__init__(model, threads)
        self.input_side: int = library.caption_model_input_side(self._model)

    def encode(self, photo: FilePath | bytes | Image) -> Grid:
        grid = self._encode(photo)
        rows, columns = library.caption_grid_rows(grid), library.caption_grid_columns(grid)
        channels = library.caption_grid_channels(grid)
        data = ctypes.string_at(library.caption_grid_values(grid), 4 * rows * columns * channels)
        return Grid((rows, columns, channels), data, library.caption_grid_note(grid))

    def caption(
        self,
        photo: FilePath | bytes | Image | Grid,
        *,
        beam: int | None = None,
        prompt: str = "",
        explain: str | None = None,
        min_words: int = 0,
        max_words: int = 0,
        ban: Iterable[str] = (),
        region: tuple[float, float, float, float] | None = None,
        style: str = "short",
        ask: str | None = None,
        tiles: int = 1,
        on_text: Callable[[str], object] | None = None,
    ) -> Caption:
        """The best caption. The keywords mean what the command's flags do. `on_text` hears a
        language model's text piece by piece."""
        options = Handle("options", call("options_new", self._model), self._model)
        if style not in STYLES:
            raise ValueError(f"the style must be one of {STYLES}")
        if beam is not None:
            call("options_set_beam", options, beam)
        if ask is not None:
            call("options_set_question", options, ask.encode())
        call("options_set_style", options, STYLES.index(style))
        call("options_set_tiles", options, tiles)
        call("options_set_length", options, min_words, max_words)
        if explain is None:
            call("options_set_prompt", options, prompt.encode())
        elif prompt:
            raise ValueError("give either prompt or explain")
        else:
            call("options_set_explain", options, explain.encode())
        for words in [ban] if isinstance(ban, str) else ban:
            call("options_ban", options, words.encode())
        if region is not None:
            call("options_set_region", options, *region)

        if isinstance(photo, Grid):
            bare = Handle("grid", call("grid_new", photo.data, *photo.shape))
            grid = Handle("grid", call("grid_with_note", bare, photo.note))
        else:
            side = self.input_side * tiles
            image = photo if isinstance(photo, Image) else Image.open(photo, side)
            with self._lock:
                grid = Handle("grid", call("encode_for", self._context, image._handle, options))
        best = _read_result(self._decode(grid, options, on_text))
        return replace(best, model=library.caption_grid_model(grid, self._model).decode())

    def _decode(
        self, grid: Handle, options: Handle, on_text: Callable[[str], object] | None
    ) -> Handle:
        raised: list[BaseException] = []

        def hear(piece: bytes, _: int) -> bool:
            try:
                if on_text:
                    on_text(piece.decode())
            except BaseException as error:  # ctypes would swallow it
                raised.append(error)
            return not raised

        listener = LISTENER(hear)
        library.caption_options_set_listener(options, listener, None)
        try:
            with self._lock:
                return Handle("result", call("decode", self._context, grid, options))
        finally:
            if raised:
                raise raised[0] from None

    def _encode(self, photo: FilePath | bytes | Image) -> Handle:
        image = photo if isinstance(photo, Image) else Image.open(photo, self.input_side)
        with self._lock:
            return Handle("grid", call("encode", self._context, image._handle))


class Translator(_Engine):
    def __init__(self, model: FilePath = "en-de", threads: int = 1) -> None:
        super().__init__(model, threads)

    def translate(self, sentence: str, *, beam: int = 3) -> Translation:
        with self._lock:
            result = Handle("result", call("translate", self._context, sentence.encode(), beam))
        best = _read_sentence(library.caption_result_sentence(result, 0))
        columns = range(len(best.words[0].attention[0]))
        source = [library.caption_result_source_word(result, i).decode() for i in columns]
        return Translation(best.text, best.confidence, best.words, source)
