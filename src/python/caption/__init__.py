"""Captions for photos, with a map of where the model looked for each word.

>>> Captioner().caption("photo.jpg").text
"""

from ._engines import Captioner, Chat, Translator
from ._image import Image
from ._index import Found, Index, IndexProgress
from ._native import CaptionError, library
from ._pull import PullProgress, pull
from ._results import Caption, Ending, Grid, PrintedWord, Reading, RunnerUp, Tag, Translation, Word

__all__ = [
    "Caption",
    "CaptionError",
    "Captioner",
    "Chat",
    "Ending",
    "Found",
    "Grid",
    "Image",
    "Index",
    "IndexProgress",
    "PrintedWord",
    "PullProgress",
    "Reading",
    "RunnerUp",
    "Tag",
    "Translation",
    "Translator",
    "Word",
    "pull",
]
__version__: str = library.caption_version().decode()
