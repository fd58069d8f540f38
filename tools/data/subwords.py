"""Word pieces for both languages, split as src/text/pieces.c splits them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from tools.data.vocabulary import END, FIRST_START, UNKNOWN, split_words

SPECIAL = ["<end>", "<unknown>", "<start>"]
TARGET_PART = re.compile(r"[^\W_]+|,|(?<=\w)-(?=\w)")
CANNOT_END = """- , der die das des dem den ein eine einer eines einem einen und oder während
    von vom im am zum zur beim ins""".split()
FUNCTION_WORDS = [
    *CANNOT_END,
    *"""in an auf mit zu bei vor hinter neben über unter durch für aus um nach zwischen gegen
    ist sind hat haben wird werden sich er sie es sein seine seiner seinem seinen ihr ihre ihrer
    ihrem ihren zwei drei vier mehrere viele einige darauf darin daneben""".split(),
]


def source_parts(sentence: str) -> list[str]:
    """Lower case, with no accents, and no punctuation but what joins a word."""
    decomposed = unicodedata.normalize("NFD", " ".join(split_words(sentence)))
    plain = "".join(c for c in decomposed if unicodedata.category(c)[0] != "M")
    return re.findall(r"[^ '-]+|['-]", plain)


def target_parts(sentences: Sequence[str]) -> list[list[str]]:
    """A first word takes the case that it has elsewhere; the engine adds capital and full stop."""
    split = [TARGET_PART.findall(unicodedata.normalize("NFC", text)) for text in sentences]
    inside = Counter(part for parts in split for part in parts[1:])
    for parts in filter(None, split):
        if inside[parts[0].lower()] > inside[parts[0]]:
            parts[0] = parts[0].lower()
    return split


def learn_pieces(sentences: Iterable[list[str]], size: int) -> list[str]:
    tokenizer = Tokenizer(models.WordPiece(unk_token=SPECIAL[UNKNOWN]))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    trainer = trainers.WordPieceTrainer(
        vocab_size=size, special_tokens=SPECIAL, show_progress=False
    )
    tokenizer.train_from_iterator(map(" ".join, sentences), trainer)
    numbers = tokenizer.get_vocab()
    return sorted(numbers, key=numbers.__getitem__)


def encode(pieces: list[str], sentences: Iterable[list[str]]) -> list[list[int]]:
    numbers = {piece: token for token, piece in enumerate(pieces)}
    model = models.WordPiece(numbers, unk_token=SPECIAL[UNKNOWN])
    return [[t.id for part in parts for t in model.tokenize(part)] for parts in sentences]


def language(pieces: list[str], is_german: bool) -> dict[str, Any]:
    def among(words: list[str]) -> list[int]:
        return [token for token, piece in enumerate(pieces) if is_german and piece in words]

    return {
        "tokens": "word_pieces",
        "vocabulary": pieces,
        "start": FIRST_START,
        "end": END,
        "unknown": UNKNOWN,
        "not_words": [END, UNKNOWN, FIRST_START],
        "function_words": among(FUNCTION_WORDS),
        # German ends on some articles too: "er schläft ein".
        "dangling": among([word for word in CANNOT_END if word != "ein"]),
        "allow_loops": True,  # a translation repeats whatever its source does
        "min_words": 1,
        "max_words": 100,
        "length_power": 1,
    }
