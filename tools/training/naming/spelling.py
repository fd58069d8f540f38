"""Turns a caption into tokens, with a retrieved name wherever one can stand for its noun."""

from collections.abc import Sequence
from dataclasses import dataclass

from tools.data.entries import Entry
from tools.data.vocabulary import Vocabulary
from tools.networks.memory import Memory, Retrieval
from tools.training.naming.mentions import mentions_of

# Writers seldom know a species, so from this share on one takes the place of their broader word.
SPECIES, LEAST_SHARE = ("animal", "plant"), 0.4


@dataclass(frozen=True)
class Slot:
    entry: Entry
    share: float


@dataclass
class Spelling:
    tokens: list[int]
    places: list[int]  # for each word, the position of its token


def slots_of(memory: Memory, found: Retrieval) -> list[list[Slot]]:
    """Of each photo."""
    rows = zip(found.entries.tolist(), found.shares.tolist(), strict=True)
    return [
        [Slot(memory.entries[at], share) for at, share in zip(*row, strict=True)] for row in rows
    ]


def name_tokens(vocabulary: Vocabulary, slots: Sequence[Slot]) -> dict[str, int]:
    """As in the engine, the first token of each spelling stands for all."""
    texts = [text for slot in slots for text in (slot.entry.name, slot.entry.plural)]
    first = len(vocabulary.words) - len(texts)
    return {text: first + texts.index(text) for text in texts}


def spell(vocabulary: Vocabulary, words: Sequence[str], slots: Sequence[Slot]) -> Spelling:
    """Where a beagle was retrieved, "a dog" becomes "a beagle"."""
    tokens, choices = name_tokens(vocabulary, slots), []
    for rank, slot in enumerate(slots):
        entry = slot.entry
        may_narrow = entry.category in SPECIES and slot.share >= LEAST_SHARE
        for found in mentions_of(entry, words):
            is_counted = found.is_plural or bool({"a", "an"} & set(words[: found.start][-2:]))
            if found.is_exact or (may_narrow and (entry.number == "count" or not is_counted)):
                order = (found.start - found.end, not found.is_exact, rank)
                choices.append((order, found, entry))

    text, covered, narrowed = vocabulary.encode(words), [False] * len(words), set()
    starts = [True] * len(words)
    for _, found, entry in sorted(choices, key=lambda choice: choice[0]):
        if any(covered[found.start : found.end]) or (not found.is_exact and entry in narrowed):
            continue
        narrowed.add(entry)
        for at in range(found.start, found.end):
            covered[at], starts[at] = True, at == found.start
        text[found.start] = tokens[entry.plural if found.is_plural else entry.name]
        if not found.is_exact and words[: found.start][-1:] in (["a"], ["an"]):
            (text[found.start - 1],) = vocabulary.encode([entry.article])
    places = [sum(starts[: at + 1]) - 1 for at in range(len(words))]
    return Spelling([token for token, start in zip(text, starts, strict=True) if start], places)
