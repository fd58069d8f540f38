"""Compares the engine's tokenizers with the published ones."""

import random
import re
import subprocess
import sys
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from tokenizers import Tokenizer

FRAGMENTS = [
    " ",
    "  ",
    "\n",
    "\t",
    "\r\n",
    "\u00a0",
    "\u2003",
    "\x85",
    "\x1c",
    "'",
    "'s",
    "'ll",
    "'T",
]
FRAGMENTS += ["the", " dog", " table", " café", "Hello", "ing", "42", "½", "Ⅷ", "...", "?!", "aaaa"]
FRAGMENTS += ["<image>", "<end_of_utterance>", "<|im_start|>", "<eos>", "<b>", "</b", "\u2581"]


def random_texts(count: int) -> list[str]:
    """Of assigned characters, since libraries differ in their Unicode versions."""
    rng = random.Random(0)
    every = map(chr, range(1, sys.maxunicode))
    assigned = [own for own in every if unicodedata.category(own) not in ("Cn", "Cs", "Co")]
    pools = [FRAGMENTS, FRAGMENTS, assigned[:127], assigned[:2000], assigned]
    lengths = (rng.randint(1, 30) for _ in range(count))
    return ["".join(rng.choice(rng.choice(pools)) for _ in range(length)) for length in lengths]


def differing_texts(program: Path, model: Path, published: Path, texts: Sequence[str]) -> list[str]:
    tokenizer = Tokenizer.from_file(str(published / "tokenizer.json"))
    tokenizer.encode_special_tokens = True  # as plain text, which is all that a user's text can be
    listing = "".join(f"{text}\0" for text in texts).encode()
    lines = subprocess.check_output([program, model], input=listing).decode().splitlines()
    pairs = zip(texts, lines, strict=True)
    return [
        text for text, line in pairs if list(map(int, line.split())) != tokenizer.encode(text).ids
    ]


def differing_gemma_texts(
    program: Path, model: Path, published: Path, texts: Sequence[str]
) -> list[str]:
    """The published tokenizer is given each text as docs/text-tower.md says that it is tidied."""
    listing = "".join(f"{text}\0" for text in texts).encode()
    lines = subprocess.check_output([program, model, "tokens"], input=listing).splitlines()
    found = [list(map(int, line.split())) for line in lines]
    tokenizer = Tokenizer.from_file(str(published / "tokenizer.json"))
    tokenizer.encode_special_tokens = True
    tokenizer.enable_truncation(len(found[0]))
    tokenizer.enable_padding(length=len(found[0]))

    def tidied(text: str) -> str:
        lower = "".join(character.lower()[0] for character in text)
        spaced = re.sub(r"[^\S\x1c-\x1f]|\ufeff", " ", unicodedata.normalize("NFC", lower))
        return re.sub(" +", " ", spaced).strip(" ")

    pairs = zip(texts, found, strict=True)
    return [text for text, tokens in pairs if tokens != tokenizer.encode(tidied(text)).ids]
