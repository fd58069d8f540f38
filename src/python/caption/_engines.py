"""The captioner and the translator."""

import ctypes
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from ._batch import in_order
from ._image import Image
from ._native import BAD_INPUT, HANDLE, LISTENER, CaptionError, FilePath, Handle, Job, call, library
from ._options import Keywords, new_options
from ._results import Caption, Grid, Translation, Word, read_result, read_sentence
from ._sources import Source, as_file, is_instance

if TYPE_CHECKING:
    from typing_extensions import Unpack

Photo = Source | Image | Grid
USER, ASSISTANT = range(2)  # caption_role
CACHE_BYTES = 256_000_000


class _Engine:
    """A model and its threads. Calls release the GIL, and calls on one object take turns."""

    def __init__(self, model: FilePath | None, threads: int) -> None:
        name = None if model is None else os.fsencode(model)
        subject = "the default model" if model is None else os.fspath(model)
        self._model = Handle("model", call("model_open", name, subject=subject))
        self._context = self._new_context(threads)
        self._threads: int = threads or library.caption_available_cores()
        self._lock = threading.Lock()
        self.model_name: str = library.caption_model_name(self._model).decode()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.model_name!r})"

    def _new_context(self, threads: int) -> Handle:
        return Handle("context", call("context_new", self._model, threads), self._model)


class Captioner(_Engine):
    def __init__(self, model: FilePath | None = None, threads: int = 0) -> None:
        """`model` is a file or an installed model's name; 0 threads means every core."""
        super().__init__(model, threads)
        self.input_side: int = library.caption_model_input_side(self._model)

    def encode(self, photo: Source | Image) -> Grid:
        image = photo if isinstance(photo, Image) else Image.open(photo, self.input_side)
        with self._lock:
            grid = Handle("grid", call("encode", self._context, image._handle))
        rows, columns = library.caption_grid_rows(grid), library.caption_grid_columns(grid)
        channels = library.caption_grid_channels(grid)
        data = ctypes.string_at(library.caption_grid_values(grid), 4 * rows * columns * channels)
        return Grid((rows, columns, channels), data, library.caption_grid_note(grid))

    def caption(
        self,
        photo: Photo,
        *,
        on_text: Callable[[str], object] | None = None,
        **keywords: "Unpack[Keywords]",
    ) -> Caption:
        """The best caption of a path, a file's bytes, an open file, a PIL image, a NumPy array in
        RGB order, an `Image` or a `Grid`. The keywords mean what the command's flags do. `on_text`
        hears a language model's text piece by piece."""
        options = new_options(self._model, keywords)
        return self._describe_one(_open(photo, options), options, on_text)

    def chat(self, context: str = "") -> "Chat":
        """Starts a conversation with a language model. `context` is its system prompt."""
        return Chat(self, context)

    def _describe_one(
        self,
        photo: Image | Handle | None,
        options: Handle,
        on_text: Callable[[str], object] | None,
        cache: Handle | None = None,
    ) -> Caption:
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
        with self._lock:
            library.caption_context_set_cache(self._context, cache)
            try:
                (result,) = _describe(self._context, [photo], options)
            finally:
                library.caption_context_set_cache(self._context, None)
        if raised:
            raise raised[0]
        if isinstance(result, CaptionError):
            raise result
        return result

    def locate(self, photo: Source | Image, text: str) -> Word:
        """Where the photo matches a text in any language, as one word's `attention` and `focus`."""
        image = photo if isinstance(photo, Image) else Image.open(photo, self.input_side)
        with self._lock:
            result = Handle("result", call("locate", self._context, image._handle, text.encode()))
        return read_sentence(library.caption_result_sentence(result, 0)).words[0]

    def embed_text(self, text: str) -> list[float]:
        """A vector of length one, for a text in any language. Only some fifty words count."""
        return self._embed("embed_text", text.encode())

    def embed_image(self, photo: Source | Image) -> list[float]:
        """A vector of length one, whose dot product with a text's is their cosine."""
        image = photo if isinstance(photo, Image) else Image.open(photo, self.input_side)
        return self._embed("embed_image", image._handle)

    def _embed(self, function: str, subject: bytes | Handle) -> list[float]:
        vector = (ctypes.c_float * library.caption_model_vector_width(self._model))()
        with self._lock:
            call(function, self._context, subject, vector)
        return list(vector)

    def caption_many(
        self, photos: Iterable[Photo], **keywords: "Unpack[Keywords]"
    ) -> Iterator[Caption | CaptionError]:
        """Caption photos side by side, drawing them only a little ahead of the results, which come
        in their order. A photo that fails gives its error in place of a caption. The keywords are
        those of `caption`, less `on_text`."""
        is_array = is_instance(photos, "numpy", "ndarray")
        is_one_array = is_array and getattr(photos, "ndim", 0) in (2, 3)
        if isinstance(photos, str | bytes) or hasattr(photos, "read") or is_one_array:
            raise TypeError("give several photos, such as a list of them; caption takes one")
        options = new_options(self._model, keywords)

        def attempt(
            context: Handle, batch: list[Photo | CaptionError]
        ) -> list[Caption | CaptionError]:
            opened = [_open_or_fail(photo, options) for photo in batch]
            readable = [own for own in opened if not isinstance(own, CaptionError)]
            results = iter(_describe(context, readable, options))
            return [own if isinstance(own, CaptionError) else next(results) for own in opened]

        return in_order(map(_snapshot, photos), self._threads, self._new_context, attempt)


class Chat:
    """A conversation, which remembers its questions, pictures and answers."""

    def __init__(self, captioner: Captioner, context: str = "") -> None:
        self._captioner, self._context = captioner, context
        self._messages: list[tuple[int, str, list[Image]]] = []
        self._cache = Handle("cache", call("cache_new", CACHE_BYTES))

    def ask(
        self,
        question: str,
        *photos: Source | Image,
        on_text: Callable[[str], object] | None = None,
        **keywords: "Unpack[Keywords]",
    ) -> Caption:
        """Shows any photos, and asks. The keywords are those of `Captioner.caption`, and hold for
        this answer alone. A question that fails is forgotten."""
        given = {"context": self._context, **keywords, "ask": question}
        options = new_options(self._captioner._model, given)
        side = library.caption_options_input_side(options)
        shown = [own if isinstance(own, Image) else Image.open(own, side) for own in photos]
        latest = None
        for role, text, images in [*self._messages, (USER, "", shown)]:
            handles = (HANDLE * len(images))(*(own._handle._as_parameter_ for own in images))
            call("options_add_message", options, role, text.encode(), handles, len(images))
            latest = images[-1] if images else latest
        answer = self._captioner._describe_one(latest, options, on_text, self._cache)
        self._messages += [(USER, question, shown), (ASSISTANT, answer.text, [])]
        return answer


def _open(photo: Photo, options: Handle) -> Image | Handle:
    """An image, or the engine's copy of a grid."""
    if isinstance(photo, Image):
        return photo
    if isinstance(photo, Grid):
        bare = Handle("grid", call("grid_new", photo.data, *photo.shape))
        return Handle("grid", call("grid_with_note", bare, photo.note))
    return Image.open(photo, library.caption_options_input_side(options))


def _open_or_fail(photo: Photo | CaptionError, options: Handle) -> Image | Handle | CaptionError:
    if isinstance(photo, CaptionError):
        return photo
    try:
        return _open(photo, options)
    except CaptionError as error:
        return error.with_traceback(None)  # whose frames hold the photo


def _describe(
    context: Handle, photos: Sequence[Image | Handle | None], options: Handle
) -> list[Caption | CaptionError]:
    jobs = (Job * len(photos))()
    for job, photo in zip(jobs, photos, strict=True):
        job.options = options._as_parameter_
        if isinstance(photo, Image):
            job.image = photo._handle._as_parameter_
        elif photo is not None:
            job.grid = photo._as_parameter_
    library.caption_describe_batch(context, jobs, len(jobs))
    handles = [Handle("result", job.result) for job in jobs]
    results: list[Caption | CaptionError] = []
    for job, handle, photo in zip(jobs, handles, photos, strict=True):
        if job.result:
            results.append(read_result(handle, photo if isinstance(photo, Image) else None))
        else:
            results.append(job.error.as_exception())
    return results


def _snapshot(photo: Photo) -> Photo | CaptionError:
    """Taken as the photo is drawn, since its giver may then close the file or refill the array."""
    try:
        return photo if isinstance(photo, Image | Grid) else as_file(photo)
    except Exception as cause:  # Pillow has many kinds for a broken file
        error = CaptionError(str(cause), BAD_INPUT)
        error.__cause__ = cause
        return error


class Translator(_Engine):
    def __init__(self, model: FilePath = "en-de", threads: int = 1) -> None:
        super().__init__(model, threads)

    def translate(self, sentence: str, *, beam: int = 3) -> Translation:
        with self._lock:
            result = Handle("result", call("translate", self._context, sentence.encode(), beam))
        best = read_sentence(library.caption_result_sentence(result, 0))
        columns = range(len(best.words[0].attention[0]))
        source = [library.caption_result_source_word(result, i).decode() for i in columns]
        return Translation(best.text, best.confidence, best.words, source)
