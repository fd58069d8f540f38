"""A name's plural and article, by rule and by word frequency."""

import re
from functools import cache

from wordfreq import top_n_list, zipf_frequency

from tools.data import wordnet

UNCHANGED = ("fish", "sheep", "deer", "moose", "bison", "trout", "salmon", "craft", "shrimp", "elk")
IRREGULAR = {"person": "people", "child": "children", "mouse": "mice", "goose": "geese"}
COUNTED = ("orange", "salad", "pizza", "lemon", "lime", "turkey", "mango", "coconut", "cake", "pie")
# How much rarer than its singular, in powers of ten, a plural is when there is none to speak of.
MASS_GAP = {"food": 1.0, "plant": 1.75, "object": 2.0, "event": 1.3}


def frequency(word: str) -> float:
    return zipf_frequency(word, "en")


def regular_plural(word: str) -> str:
    if re.search("(s|x|z|ch|sh)$", word):
        return f"{word}es"
    return f"{word[:-1]}ies" if re.search("[^aeiou]y$", word) else f"{word}s"


@cache
def plural_of(name: str) -> str:
    phrase, of, rest = name.partition(" of ")
    first, space, head = phrase.rpartition(" ")
    if head.endswith(UNCHANGED):
        return name
    forms = [regular_plural(head), wordnet.irregular_plurals().get(head, "")]
    forms += [f"{head[:-3]}men"] * head.endswith("man")
    return first + space + IRREGULAR.get(head, max(forms, key=frequency)) + of + rest


@cache
def singulars() -> set[str]:
    """Without a last "e". Some, such as "scissor", are not nouns."""
    return {word.removesuffix("e") for word in top_n_list("en", 100_000)} - {"len", "ga", "canva"}


@cache
def number_of(name: str, category: str, bareness: float) -> str:
    """`bareness` is the log odds, by a language model, that the name takes no article."""
    head = name.partition(" of ")[0].split()[-1]
    if re.search("[^sui']s$|^skis$", head) and head[:-1].removesuffix("e") in singulars():
        return "plural"
    if category == "event" and head.endswith("ing") and frequency(f"{head}s") < 3.7:
        return "mass"
    if category == "food" and bareness > 2:
        return "mass"
    if (
        category in MASS_GAP
        and bareness > -1
        and frequency(head) > (1.5 if category == "food" else 3)
    ):
        gap = frequency(head) - frequency(plural_of(head))
        return "mass" if gap > MASS_GAP[category] and head not in COUNTED else "count"
    return "count"


def article_of(name: str) -> str:
    sounds_vowel = re.match("[aeiou]|hour|honest|heir|x-|[fhlmnrs]-", name)
    return (
        "an"
        if sounds_vowel and not re.match("uni|us[beu]|ut[eio]|uk|eu|ewe|one|u-|uri", name)
        else "a"
    )
