"""Chooses the memory's names from WordNet by word frequency, under the rules of names.toml."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import tomllib
from wordfreq import zipf_frequency

from tools.data import wordnet
from tools.data.entries import Entry
from tools.data.grammar import plural_of
from tools.data.wordnet import Synset, ancestors, sense

SETTINGS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
BROADEST = 150  # meanings below a name
# Zipf frequencies: 3 is one word in a million.
COMMON = 3.9
RAREST_WORD = {"animal": 1.1, "food": 1.8, "plant": 1.8, "place": 2.3, "object": 1.7, "event": 3.0}
RAREST_PHRASE = {"animal": 1.9, "food": 3.0, "plant": 3.6, "place": 3.6, "object": 2.6, "event": 4}
NAME = re.compile(r"[a-z]+(?:['-][a-z]+)?(?: [a-z]+(?:['-][a-z]+)?){0,2}")


def listed(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


@cache
def rule(name: str) -> frozenset[Synset]:
    return frozenset(map(sense, listed(SETTINGS["rules"][name])))


@cache
def roots() -> dict[str, set[Synset]]:
    return {key: set(map(sense, listed(text))) for key, text in SETTINGS["roots"].items()}


def category_of(synset: Synset) -> str | None:
    above = set(ancestors(synset))
    return next((category for category, own in roots().items() if own & above), None)


def is_offensive(name: str) -> bool:
    words = {name, *re.split("[ -]", name)}
    rules = SETTINGS["rules"]
    return bool(words & set(listed(rules["offensive"]))) and name not in listed(rules["innocent"])


def marks_of(synset: Synset) -> set[str]:
    return {wordnet.synsets()[usage].lemmas[0] for usage in synset.usages}


def is_wanted(synset: Synset) -> bool:
    above = set(ancestors(synset))
    if synset in rule("kept") | rule("parents"):
        return True
    is_personal = sense("clothing") in above or category_of(synset) == "event"
    if is_personal and re.search(SETTINGS["rules"]["telling"], synset.gloss):
        return False
    unwanted = rule("left_out") | {sense("person")}
    is_marked = marks_of(synset) - {"plural", "trademark"}
    is_left_out = bool(above & unwanted) and not above & rule("taken_back")
    return not (is_left_out or is_marked or synset in rule("too_broad"))


def rank_of(synset: Synset, lemma: str) -> int:
    return wordnet.senses()[lemma].index(synset)


def is_understood(synset: Synset, lemma: str) -> bool:
    """Whether a reader would take the word in this meaning: a "worker" is no insect to most."""
    uses, rank = wordnet.tagged_uses()[lemma], rank_of(synset, lemma)
    frequency = zipf_frequency(lemma, "en")
    if " " in lemma or frequency < COMMON:
        return rank < (5 if frequency < COMMON - 0.5 else 3)
    if frequency > COMMON + 1:
        return (uses["noun", rank] + 1 / (1 + rank) ** 2) / (uses.total() + 1.5) > 0.15
    as_noun = sum(count for (part, _), count in uses.items() if part == "noun")
    return (uses["noun", rank] + 1 / (1 + rank) ** 2) / (as_noun + 1.5) > 0.02


def name_of(synset: Synset, category: str) -> str | None:
    """WordNet puts the usual word first, so a later one is taken only in its commonest meaning."""
    for place, lemma in enumerate(synset.lemmas):
        rarest = (RAREST_WORD if lemma.isalpha() else RAREST_PHRASE)[category]
        if (
            NAME.fullmatch(lemma)
            and len(lemma) > 2
            and not is_offensive(lemma)
            and zipf_frequency(lemma, "en") >= rarest + (0.7 if place else 0)
            and is_understood(synset, lemma)
            and not (place and rank_of(synset, lemma))
            and lemma not in listed(SETTINGS["rules"]["misleading"])
        ):
            return plural_of(lemma) if "plural" in marks_of(synset) and lemma[-1] != "s" else lemma
    return None


def wordnet_entries() -> Iterator[Entry]:
    """Broader meanings first."""
    below = Counter(above for synset in wordnet.synsets().values() for above in ancestors(synset))
    given = listed(SETTINGS["rules"]["parents"]) + listed(SETTINGS["rules"]["kept"])
    names = {sense(name): name.partition(".")[0] for name in given}
    for synset in sorted(wordnet.synsets().values(), key=lambda own: len(ancestors(own))):
        category = category_of(synset)
        if synset in names:
            yield Entry(names[synset], category or "object", synset.offset)
        elif category and is_wanted(synset) and below[synset] <= BROADEST:  # noqa: SIM102
            if name := name_of(synset, category):
                yield Entry(name, category, synset.offset)


def kind_entries() -> list[Entry]:
    entries = [Entry("photo", "photo")]
    for category, families in SETTINGS["kinds"].items():
        for family, members in families.items():
            parent = len(entries)
            entries.append(Entry(family, category))
            entries += [Entry(name, category, parent=parent) for name in listed(members)]
    return entries


def build_entries() -> list[Entry]:
    """The kinds of picture, and then the things. A name has one entry in each category."""
    entries = kind_entries()
    kinds = {entry.name for entry in entries}
    added = [Entry(name, key) for key, text in SETTINGS["added"].items() for name in listed(text)]
    people = {entry.name for entry in added if entry.category == "person"}
    found = [entry for entry in wordnet_entries() if entry.name not in kinds | people]

    def precedence(entry: Entry) -> int:
        synset = wordnet.synsets()[entry.meaning]
        lemma = entry.name if entry.name in synset.lemmas else synset.lemmas[0]
        return -1 if synset in rule("parents") else rank_of(synset, lemma)

    best = {(e.name, e.category): e for e in sorted(found, key=precedence, reverse=True)}
    parents: dict[Synset, int] = {}
    for entry in found:
        if best[entry.name, entry.category] is entry:
            synset = wordnet.synsets()[entry.meaning]
            parent = next((parents[above] for above in ancestors(synset) if above in parents), -1)
            if synset in rule("parents"):
                parents[synset] = len(entries)
            entries.append(replace(entry, parent=parent))
    return entries + [entry for entry in added if (entry.name, entry.category) not in best]
