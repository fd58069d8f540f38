"""Parallel text: a folder with SPLIT.en and SPLIT.de, a sentence a line."""

from collections.abc import Iterable
from pathlib import Path

from tools.data.corpus import read_text
from tools.data.files import replacing
from tools.errors import CorpusError


def read_lines(path: Path) -> list[str]:
    # Only a newline ends a sentence: splitlines would also cut at other separators.
    return read_text(path).rstrip("\n").split("\n")


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with replacing(path) as file:
        file.writelines(f"{line}\n".encode() for line in lines)


def read_pairs(folder: Path, split: str) -> tuple[list[str], list[str]]:
    english, german = (read_lines(folder / f"{split}.{code}") for code in ("en", "de"))
    if len(english) != len(german):
        raise CorpusError(f"{folder}: {split}.en has {len(english)} lines, and .de {len(german)}")
    return english, german
