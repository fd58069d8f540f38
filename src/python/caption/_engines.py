"""The captioner and the translator."""

import ctypes
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from ._batch import in_order
from ._image import Image
from ._native import BAD_INPUT, LISTENER, CaptionError, FilePath, Handle, call, library
from ._options import Keywords, new_options
from ._results import Caption, Grid, Translation, read_result, read_sentence
from ._sources import Source, as_file, is_instance

if TYPE_CHECKING:
    from typing_extensions import Unpack

Photo = Source | Image | Grid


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
        """The best caption of a path, a file's bytes, an open file, a PIL image, a NumPy array in
        RGB order, an `Image` or a `Grid`. The keywords mean what the command's flags do. `on_text`
        hears a language model's text piece by piece."""
        options = new_options(
            self._model,
            beam=beam,
            prompt=prompt,
            explain=explain,
            min_words=min_words,
            max_words=max_words,
            ban=ban,
            region=region,
            style=style,
            ask=ask,
            tiles=tiles,
        )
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
        opened = self._open(photo, tiles)
        try:
            with self._lock:
                return self._describe(self._context, opened, options)
        finally:
            if raised:
                raise raised[0] from None

    def caption_many(
        self, photos: Iterable[Photo], **keywords: "Unpack[Keywords]"
    ) -> Iterator[Caption | CaptionError]:
        """Caption photos side by side, drawing them only a little ahead of the results, which come
        in their order. A photo that fails gives its error in place of a caption. The keywords are
        those of `caption`, less `on_text`."""
        is_one_array = is_instance(photos, "numpy", "ndarray") and getattr(photos, "ndim", 0) in (
            2,
            3,
        )
        if isinstance(photos, str | bytes) or hasattr(photos, "read") or is_one_array:
            raise TypeError("give several photos, such as a list of them; caption takes one")
        options = new_options(self._model, **keywords)

        def attempt(context: Handle, photo: Photo | CaptionError) -> Caption | CaptionError:
            if isinstance(photo, CaptionError):
                return photo
            try:
                return self._describe(context, self._open(photo, keywords.get("tiles", 1)), options)
            except CaptionError as error:
                return error.with_traceback(None)  # whose frames hold the photo

        return in_order(map(_snapshot, photos), self._threads, self._new_context, attempt)

    def _open(self, photo: Photo, tiles: int) -> Image | Grid:
        if isinstance(photo, Image | Grid):
            return photo
        return Image.open(photo, self.input_side * tiles)

    def _describe(self, context: Handle, photo: Image | Grid, options: Handle) -> Caption:
        if isinstance(photo, Grid):
            bare = Handle("grid", call("grid_new", photo.data, *photo.shape))
            grid = Handle("grid", call("grid_with_note", bare, photo.note))
        else:
            grid = Handle("grid", call("encode_for", context, photo._handle, options))
        result = Handle("result", call("decode", context, grid, options))
        model = library.caption_grid_model(grid, self._model).decode()
        return read_result(result, model, photo if isinstance(photo, Image) else None)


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
