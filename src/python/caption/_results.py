"""What the engine gives back, as plain values."""

from dataclasses import dataclass, field, replace
from itertools import count, takewhile
from typing import Any

from . import _notebook
from ._image import Image
from ._native import Handle, library


@dataclass(frozen=True)
class RunnerUp:
    """Where a model spells in pieces, the text may be only the start of a word."""

    text: str
    probability: float


@dataclass(frozen=True)
class Word:
    text: str
    probability: float
    focus: tuple[float, float]
    attention: list[list[float]] = field(repr=False)
    unknown: bool
    spelling: str | None = None  # from a language model: with its case and punctuation
    keyword: bool = field(default=False, compare=False)  # says something, as "the" does not
    runners_up: tuple[RunnerUp, ...] = field(default=(), compare=False, repr=False)


@dataclass(frozen=True)
class Tag:
    text: str
    probability: float


@dataclass(frozen=True)
class PrintedWord:
    text: str
    confidence: float
    box: tuple[int, int, int, int]  # x, y, width and height, in pixels
    line: int


@dataclass(frozen=True)
class Reading:
    """The print that was recognised in a picture."""

    text: str
    words: tuple[PrintedWord, ...] = field(repr=False)
    size: tuple[int, int]  # the picture's width and height
    turn: int  # the degrees clockwise that make the print upright


@dataclass(frozen=True)
class Ending:
    """Why a language model's text ended: by itself ("end"), at a "stop" text, or for "length"."""

    reason: str
    prompt_tokens: int
    written_tokens: int
    cached_tokens: int  # of the prompt's, those that it did not have to read again


class _Illustrated:
    """Holds a small copy of the photo where `asdict`, `vars` and pickles do not see it."""

    __slots__ = ("_thumbnail",)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__


@dataclass(frozen=True)
class Caption(_Illustrated):
    """Only the best caption has tags, a match, and a doubt: "blank", "mismatch" or "unfamiliar"."""

    text: str
    confidence: float
    words: list[Word]
    alternatives: tuple["Caption", ...] = ()
    tags: tuple[Tag, ...] = ()
    doubt: str | None = None
    model: str | None = field(default=None, compare=False)  # that wrote the best caption
    match: float | None = None  # how well it fits the picture, from 0 to 1, if that was checked
    reading: Reading | None = None  # with read=True
    ending: Ending | None = field(default=None, compare=False)  # if a language model wrote it
    warning: str | None = None  # such as that its print went unread

    def __repr__(self) -> str:
        doubt = f", doubt={self.doubt!r}" if self.doubt else ""
        return f"Caption(text={self.text!r}, confidence={self.confidence:.3g}{doubt})"

    def _repr_html_(self) -> str:
        return _notebook.caption_html(self, getattr(self, "_thumbnail", None))


@dataclass(frozen=True)
class Translation:
    """Each word's attention is one row, with a column for each source word."""

    text: str
    confidence: float
    words: list[Word]
    source_words: list[str]

    def __repr__(self) -> str:
        return f"Translation(text={self.text!r}, confidence={self.confidence:.3g})"


@dataclass(frozen=True)
class Grid:
    """The encoder's features, as float32 [rows][columns][channels]."""

    shape: tuple[int, int, int]
    data: bytes = field(repr=False)
    note: bytes = field(default=b"", compare=False)  # which model made it, if that is known

    def __post_init__(self) -> None:
        if len(self.data) != 4 * self.shape[0] * self.shape[1] * self.shape[2]:
            raise ValueError(f"{len(self.data)} bytes are not a float32 grid of {self.shape}")


def read_word(word: Any, rows: int, columns: int) -> Word:
    others = word.runners_up[: word.runner_up_count]
    return Word(
        text=word.text.decode(),
        probability=word.probability,
        focus=(word.focus_x, word.focus_y),
        attention=[word.attention[row * columns : (row + 1) * columns] for row in range(rows)],
        unknown=word.is_unknown,
        spelling=word.spelling and word.spelling.decode(),
        keyword=word.is_keyword,
        runners_up=tuple(RunnerUp(other.text.decode(), other.probability) for other in others),
    )


def read_sentence(pointer: Any) -> Caption:
    sentence = pointer.contents
    found = (library.caption_sentence_word(pointer, index) for index in range(sentence.word_count))
    words = [read_word(word.contents, sentence.rows, sentence.columns) for word in found]
    return Caption(sentence.text.decode(), sentence.confidence, words)


def read_print(pointer: Any) -> Reading | None:
    if not pointer:
        return None
    whole = pointer.contents
    found = (library.caption_reading_word(pointer, i).contents for i in range(whole.word_count))
    words = (PrintedWord(w.text.decode(), w.confidence, tuple(w.box), w.line) for w in found)
    return Reading(whole.text.decode(), tuple(words), tuple(whole.size), whole.turn)


def read_ending(result: Handle) -> Ending | None:
    pointer = library.caption_result_ending(result)
    if not pointer:
        return None
    own = pointer.contents
    return Ending(own.reason.decode(), own.prompt_tokens, own.written_tokens, own.cached_tokens)


def read_result(result: Handle, image: Image | None) -> Caption:
    sentences = (library.caption_result_sentence(result, index) for index in count())
    best, *others = map(read_sentence, takewhile(bool, sentences))
    found = takewhile(bool, (library.caption_result_tag(result, index) for index in count()))
    tags = tuple(Tag(tag.contents.text.decode(), tag.contents.probability) for tag in found)
    doubt, match = library.caption_result_doubt(result), library.caption_result_match(result)
    model = library.caption_result_model(result).decode()
    best = replace(
        best,
        alternatives=tuple(others),
        tags=tags,
        doubt=doubt and doubt.decode(),
        model=model,
        match=match if match >= 0 else None,
    )
    reading = read_print(library.caption_result_reading(result))
    warning = library.caption_result_warning(result)
    best = replace(best, reading=reading, warning=warning and warning.decode())
    best = replace(best, ending=read_ending(result))
    thumbnail = _notebook.thumbnail_of(image) if image else None
    for caption in (best, *others):
        object.__setattr__(caption, "_thumbnail", thumbnail)
    return best
