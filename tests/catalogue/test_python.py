"""The binding finds what the command does, through the same index."""

import datetime
from pathlib import Path

import numpy as np
import pytest
from caption import Captioner, CaptionError, Index

from tests.catalogue.finding import MODEL, NAMES, WORDLESS, ids

pytestmark = pytest.mark.plain_build


def test_it_finds_what_the_command_does(find):
    Path("p/2.txt").write_text("Zoë")
    index = Index("p")
    found = index.find(WORDLESS, min_score=0)
    assert [(own.file.as_posix(), round(own.score, 4), own.caption) for own in found] == [
        (own["file"], own["score"], own["caption"]) for own in find.all().values()
    ]
    assert {own.file.as_posix(): own.id for own in found} == ids()
    assert [own.file.name for own in index.find()] == NAMES
    like = [own.file.as_posix() for own in index.find(like="p/0.png", limit=2, min_score=0)]
    assert like == find.paths("--like", "p/0.png", "p", "--limit", 2, "--min-score", 0)
    assert index.find(before=datetime.date(2000, 1, 1)) == []
    with pytest.raises(CaptionError, match="needs a date"):
        index.find("a", after="soon")


def test_progress_is_heard_and_an_exception_stops_it(find):
    index, heard = Index("p", threads=1), []
    with pytest.raises(ZeroDivisionError):
        index.refresh(lambda progress: 1 / 0)
    kept = len(index.find(rescan=False))
    index.refresh(heard.append)
    assert 0 < kept < len(NAMES)
    assert [(own.done, own.total, own.file.name) for own in heard] == [
        (done + 1, len(NAMES) - kept, name) for done, name in enumerate(NAMES[kept:])
    ]


def test_a_query_has_a_map(find):
    word = Captioner(MODEL).locate("p/0.png", "a dog")
    attention = np.array(word.attention)
    row, column = np.unravel_index(attention.argmax(), attention.shape)
    assert word.text == "a dog" and attention.sum() == pytest.approx(1)
    assert word.focus == pytest.approx(np.array([column + 0.5, row + 0.5]) / attention.shape[::-1])


def test_vectors_have_length_one_and_rank_as_a_search_does(find):
    captioner = Captioner(MODEL)
    text = np.array(captioner.embed_text(WORDLESS))
    pictures = np.array([captioner.embed_image(f"p/{name}") for name in NAMES])
    assert np.linalg.norm([text, *pictures], axis=1) == pytest.approx(1, abs=1e-5)
    assert [f"p/{NAMES[position]}" for position in np.argsort(-pictures @ text)] == list(find.all())
