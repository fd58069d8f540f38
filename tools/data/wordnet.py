"""Reads the nouns of WordNet 3.0 (Miller 1995), as Debian's wordnet-base installs them."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

FOLDER = Path("/usr/share/wordnet")
PARTS_OF_SPEECH = {"1": "noun", "2": "verb", "3": "adj", "4": "adv", "5": "adj"}


@dataclass(frozen=True)
class Synset:
    offset: str
    topic: int  # the number of its lexicographer's file
    lemmas: tuple[str, ...]  # in lower case, with spaces
    hypernyms: tuple[str, ...]  # an instance, such as a person or a town, has none
    usages: tuple[str, ...]  # marks such as slang or slur
    gloss: str


def records(name: str) -> list[str]:
    return [line for line in (FOLDER / name).read_text().splitlines() if not line.startswith(" ")]


def spaced(lemma: str) -> str:
    return lemma.lower().replace("_", " ")


@cache
def synsets() -> dict[str, Synset]:
    found = {}
    for line in records("data.noun"):
        head, gloss = line.split(" | ", 1)
        offset, topic, _, count, *rest = head.split()
        end = 2 * int(count, 16)
        pointers = list(zip(rest[end + 1 :: 4], rest[end + 2 :: 4], strict=True))
        found[offset] = Synset(
            offset,
            int(topic),
            tuple(dict.fromkeys(map(spaced, rest[:end:2]))),
            tuple(target for symbol, target in pointers if symbol == "@"),
            tuple(target for symbol, target in pointers if symbol == ";u"),
            gloss.strip(),
        )
    return found


@cache
def capitalised() -> dict[str, str]:
    """The spelling of each lemma that has a capital in all its meanings."""
    words = {word for line in records("data.noun") for word in line.split(" | ")[0].split()}
    return {spaced(w): w.replace("_", " ") for w in sorted(words) if w.lower() not in words}


@cache
def senses() -> dict[str, list[Synset]]:
    """Each noun's meanings, the commonest first."""
    rows = (line.split() for line in records("index.noun"))
    return {spaced(row[0]): [synsets()[at] for at in row[-int(row[2]) :]] for row in rows}


def sense(name: str) -> Synset:
    """From "dog", or "crane.5" for a later meaning."""
    lemma, _, number = name.partition(".")
    return senses()[lemma][int(number or 1) - 1]


@cache
def ancestors(synset: Synset) -> tuple[Synset, ...]:
    """Itself and all above it, the nearest first."""
    found = [synset]
    for known in found:
        found += [synsets()[at] for at in known.hypernyms if synsets()[at] not in found]
    return tuple(found)


@cache
def tagged_uses() -> defaultdict[str, Counter[tuple[str, int]]]:
    """How often WordNet's tagged texts use each word, by part of speech and rank of meaning."""
    uses: defaultdict[str, Counter[tuple[str, int]]] = defaultdict(Counter)
    for key, number, count in map(str.split, records("cntlist.rev")):
        lemma, code = key.split("%")
        uses[spaced(lemma)][PARTS_OF_SPEECH[code[0]], int(number) - 1] += int(count)
    return uses


@cache
def irregular_plurals() -> dict[str, str]:
    """From the singular."""
    return {spaced(row[1]): spaced(row[0]) for row in map(str.split, records("noun.exc"))}
