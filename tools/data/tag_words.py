"""Finds which of the captions' words are tags, and under which singular."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from tools.data import wordnet
from tools.data.grammar import plural_of
from tools.data.vocabulary import FUNCTION_WORDS

LEAST_USES, LEAST_COMPOUND_USES = 3, 12
# WordNet's files of what can be seen: animals, artifacts, body parts, events, food, places, natural
# objects, people, phenomena, plants and substances.
SEEN_TOPICS = {5, 6, 8, 11, 13, 15, 17, 18, 19, 20, 27}
ALSO_SEEN = set(
    """sunset sunrise night tennis baseball soccer sign crowd people family skiing
    animal jeans wetsuit birthday party christmas winter parade golf hockey""".split()
)
NOT_TAGS = set(
    """background foreground area thing item object piece edge end part place
    corner center something someone scene shot surface base home stuff type body open
    left right set display black white red blue green brown gray grey yellow pink
    purple orange tan silver gold doe eats same nice low do modern empty dark male
    female upside way time course rear bottom closeup distance air event structure
    safety cut case midair decker vintage""".split()
)
ARTICLES = set("a an the some two three his her their of with".split())
LEAST_NOUN_SHARE = 0.05
# All that is below these meanings would alarm or wound if it were said of a photo by mistake.
SENSITIVE = """weapon, weaponry, ammunition, explosive device, knife, drug of abuse, syringe,
    holster, bulletproof vest, handcuff, coffin, corpse, blood, primate.2, swine, undergarment,
    negligee"""
HARMLESS = "person, hominid, alcohol"
USUALLY_OTHERWISE = {"drawers", "hardware", "mortar", "pants", "shell", "slug"}


def sensitive_tags() -> list[str]:
    """By a word's commonest meaning, so that "arm" and "piece" are not among them."""
    roots, spared = (
        {wordnet.sense(" ".join(name.split())) for name in text.split(",")}
        for text in (SENSITIVE, HARMLESS)
    )
    above = {noun: set(wordnet.ancestors(own[0])) for noun, own in wordnet.senses().items()}
    found = {noun for noun, own in above.items() if own & roots and not own & spared}
    return sorted(found - USUALLY_OTHERWISE)


def is_seen(noun: str) -> bool:
    topics = {synset.topic for synset in wordnet.senses().get(noun, [])[:3]}
    if noun in wordnet.capitalised() and 18 in topics:
        return False  # a tag never guesses a person's origin or faith
    return noun in ALSO_SEEN or (bool(topics & SEEN_TOPICS) and noun not in NOT_TAGS)


def noun_uses(captions: Sequence[list[str]]) -> Counter[str]:
    """How often a word stands alone after an article, as an adjective or a verb does not."""
    return Counter(
        word
        for words in captions
        for before, word, after in zip(words, words[1:], [*words[2:], "of"], strict=False)
        if before in ARTICLES
        and after != "and"
        and (after in FUNCTION_WORDS or after[-3:] == "ing")
    )


def lines(captions: Sequence[list[str]]) -> Iterator[tuple[str, str]]:
    counts = Counter(word for words in captions for word in words)
    pairs = Counter(" ".join(pair) for words in captions for pair in pairwise(words))
    singulars = {
        plural_of(noun): noun for noun in wordnet.senses() if noun in counts or noun in pairs
    }
    singulars |= {word: word for word in "glasses sunglasses jeans shorts pants scissors".split()}
    as_noun = noun_uses(captions)
    for word in (word for word, count in counts.items() if count >= LEAST_USES):
        noun = singulars.get(word, word)
        uses = wordnet.tagged_uses()[noun]
        others = sum(count for (part, _), count in uses.items() if part != "noun")
        is_ambiguous = word.endswith("ing") or others > uses.total() / 4
        is_noun = not is_ambiguous or as_noun[word] >= LEAST_NOUN_SHARE * counts[word]
        tag = noun if is_seen(noun) and (is_noun or word in ALSO_SEEN) else ""
        if tag != word and word not in FUNCTION_WORDS:
            yield word, tag
    for pair, count in pairs.items():
        noun, (first, _) = singulars.get(pair, pair), pair.split()
        # "A black cat" is a cat, and "a young man" a man.
        is_described = first in NOT_TAGS | FUNCTION_WORDS | set(
            "young old little small big large good cold new".split()
        )
        if count >= LEAST_COMPOUND_USES and is_seen(noun) and not is_described:
            yield pair, noun
