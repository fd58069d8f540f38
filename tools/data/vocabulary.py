"""Words, their tokens, and the sentence rules that go into a model file."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

END, UNKNOWN, FIRST_START = 0, 1, 2
LONGEST_WORD_BYTES = 100
WORD = re.compile(r"[^ '-]+(?:['-][^ '-]+)*")

CANNOT_END = frozenset(
    """a an the of and or but with in on at to for from by as into onto near next beside between
    under over through is are was has have that which who while its it's his their some very
    two three four several many each""".split()
)
FUNCTION_WORDS = CANNOT_END | frozenset(
    """it he she they them him her this there these those one other another up down out off around
    above below behind inside outside across along against top front side middle back close be
    been being not no all both lot lots bunch couple group pair picture photo image view""".split()
)
# A common word that ends fewer of its captions than this, such as "large", dangles too.
DANGLING_SHARE = 0.002
DANGLING_EVIDENCE = 100


def split_words(text: str) -> list[str]:
    """The same words as the engine's `next_word` finds."""
    text = unicodedata.normalize("NFC", text).lower().replace("\u2019", "'")
    kept = (c if c in "'-" or unicodedata.category(c)[0] in "LMN" else " " for c in text)
    return WORD.findall("".join(kept))


@dataclass
class Vocabulary:
    words: list[str]  # the end, the unknown word, a start for each style, and then real words
    styles: int
    dangling: list[str]

    @classmethod
    def build(cls, captions: Iterable[str], styles: int, min_count: int) -> "Vocabulary":
        sentences = [words for words in map(split_words, captions) if words]
        counts = Counter(word for words in sentences for word in words)
        endings = Counter(words[-1] for words in sentences)
        kept = [
            word
            for word, count in counts.most_common()
            if count >= min_count and len(word.encode()) <= LONGEST_WORD_BYTES
        ]
        dangling = [
            word
            for word in kept
            if word in CANNOT_END
            or (counts[word] >= DANGLING_EVIDENCE and endings[word] < DANGLING_SHARE * counts[word])
        ]
        starts = [f"<start {style}>" for style in range(styles)]
        return cls(["<end>", "<unknown>", *starts, *kept], styles, dangling)

    @cached_property
    def tokens(self) -> dict[str, int]:
        return {word: token for token, word in enumerate(self.words)}

    def encode(self, words: Sequence[str]) -> list[int]:
        return [self.tokens.get(word, UNKNOWN) for word in words]

    def language(self) -> dict[str, Any]:
        """The header's section. Captions are written in the first style."""
        return {
            "tokens": "words",
            "vocabulary": self.words,
            "start": FIRST_START,
            "end": END,
            "unknown": UNKNOWN,
            "not_words": list(range(FIRST_START + self.styles)),
            "function_words": self.encode([w for w in self.words if w in FUNCTION_WORDS]),
            "dangling": self.encode(self.dangling),
            "min_words": 1,
            "max_words": 20,
            "length_power": 0.5,
        }
