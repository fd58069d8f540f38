"""Finds where a caption speaks of an entry, by its name or by a broader word."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from tools.data import wordnet
from tools.data.entries import KINDS, Entry
from tools.data.grammar import plural_of
from tools.data.vocabulary import FUNCTION_WORDS

LONGEST_PHRASE = 5
# As often something else: "a pair of", "a stand", "a cover".
VAGUE = frozenset(
    """object thing unit whole matter substance piece part set area way surface
    body structure device work product creation entity being system line stand
    support cover covering holder point place course green greens top young fare game
    bar display site land ground plate side cut spread base fly head sign model craft
    dish""".split()
)


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    is_plural: bool
    is_exact: bool


@cache
def phrases_of(entry: Entry) -> dict[str, tuple[bool, bool]]:
    """The phrases that speak of it: whether each is a plural, and whether it is its own name."""
    broader = {entry.name.split()[-1]} if entry.category not in KINDS else set()
    if entry.meaning:
        above = wordnet.ancestors(wordnet.synsets()[entry.meaning])
        broader |= {lemma for synset in above for lemma in synset.lemmas[:3]}
    if entry.category == "person":
        broader.add("person")
    phrases: dict[str, tuple[bool, bool]] = {}
    for phrase in sorted(broader - VAGUE):
        phrases |= {plural_of(phrase): (True, False), phrase: (False, False)}
    return phrases | {entry.plural: (True, True), entry.name: (False, True)}


@cache
def first_words(entry: Entry) -> frozenset[str]:
    return frozenset(phrase.split()[0] for phrase in phrases_of(entry))


def is_whole_noun(words: Sequence[str], start: int, end: int) -> bool:
    """Not so in "a train station" or "a hot dog", where no narrower name can take its place."""
    nouns, after = wordnet.senses(), words[end] if end < len(words) else "the"
    if start > 0 and " ".join(words[start - 1 : end]).removesuffix("s") in nouns:
        return False
    uses = wordnet.tagged_uses()
    stems = (after, after.removesuffix("s"), after.removesuffix("es"))
    is_verb = any(part == "verb" for stem in stems[1:] if stem != after for part, _ in uses[stem])
    is_noun = any(stem in nouns for stem in stems) and not after.endswith("ing")
    is_compound = " ".join(words[start : end + 1]).removesuffix("s") in nouns and end < len(words)
    return not is_compound and (after in FUNCTION_WORDS or is_verb or not is_noun)


def mentions_of(entry: Entry, words: Sequence[str]) -> list[Mention]:
    phrases, found = phrases_of(entry), []
    for start in (at for at, word in enumerate(words) if word in first_words(entry)):
        phrase = ""
        for end in range(start + 1, min(start + LONGEST_PHRASE, len(words)) + 1):
            phrase = f"{phrase} {words[end - 1]}" if phrase else words[start]
            if phrase not in phrases:
                continue
            is_plural, is_exact = phrases[phrase]
            if is_exact or is_whole_noun(words, start, end):
                found.append(Mention(start, end, is_plural, is_exact))
    return found
