"""Which words of a caption name which of a photo's boxes."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from tools.data.corpus import Box

# Beyond the last word of the label itself, and regular plurals; caption-score has the same list.
SYNONYM_FILE = Path(__file__).parents[2] / "src/score/synonyms.txt"
SYNONYMS = dict(line.split(": ") for line in SYNONYM_FILE.read_text().splitlines())


@cache
def names_of(label: str) -> frozenset[str]:
    names = label.lower().split()[-1:] + SYNONYMS.get(label, "").split()
    return frozenset(name + ending for name in names for ending in ("", "s", "es"))


def named_boxes(words: Sequence[str], boxes: Iterable[Box]) -> dict[int, list[Box]]:
    """For each position whose word names something that has boxes, those boxes."""
    named: dict[int, list[Box]] = {}
    for box in boxes:
        for position, word in enumerate(words):
            if word in names_of(box.label):
                named.setdefault(position, []).append(box)
    return named


def mentioned_labels(words: Sequence[str], position: int, labels: Iterable[str]) -> set[str]:
    """The labels that this word surely names: "stop sign" needs both its words, or a synonym."""
    word, found, phrases = words[position], set(), set()
    for label in labels:
        if word in names_of(label):
            *first, last = label.split()
            if not first or not word.startswith(last):
                found.add(label)
            elif first == list(words[:position])[-len(first) :]:
                phrases.add(label)
    return phrases or found
