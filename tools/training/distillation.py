"""Model-labelled pairs from a larger translator, for the words that a parallel corpus lacks."""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import transformers
from tqdm import trange

from tools.data.parallel_text import read_lines, write_lines
from tools.data.vocabulary import split_words
from tools.errors import CorpusError

TEACHER, TASK = "google-t5/t5-base", "translate English to German: "
BATCH, MOST_WORDS = 64, 14
# The teacher's German is clumsier than people's, so it teaches only the gaps: phrases that the
# captions use often and the corpus seldom.
COMMON_WORD, COMMON_PAIR, KNOWN = 15, 100, 25
USES_AN_EXAMPLE, FEWEST_EXAMPLES, MOST_EXAMPLES = 5, 10, 80

LOST = "<unk>"  # in place of a letter that the teacher has no token for, such as T5's Ä and Ö
WORD = re.compile(rf"(?:{LOST}|\w)+")

Teacher = Callable[[Sequence[str]], list[str]]


def phrases(sentence: str) -> set[str]:
    """Words, and pairs of them too, for the sake of "close up" and "stop sign"."""
    words = split_words(sentence)
    return {*words, *map(" ".join, pairwise(words))}


def fill_gaps(captions: Iterable[str], corpus: Iterable[str]) -> list[str]:
    """Enough captions to teach each gap, shortest first."""
    sentences = sorted({" ".join(split_words(text)).capitalize() + "." for text in captions})
    uses = Counter(phrase for text in sentences for phrase in phrases(text))
    known = Counter(phrase for text in corpus for phrase in phrases(text))
    missing: Counter[str] = Counter()
    for phrase, count in uses.items():
        if count >= (COMMON_PAIR if " " in phrase else COMMON_WORD) and known[phrase] < KNOWN:
            wanted = min(max(count // USES_AN_EXAMPLE, FEWEST_EXAMPLES), MOST_EXAMPLES)
            missing[phrase] = wanted - known[phrase]
    chosen = []
    for text in random.Random(0).sample(sentences, len(sentences)):
        if len(text.split()) <= MOST_WORDS and any(missing[own] > 0 for own in phrases(text)):
            chosen.append(text)
            missing.subtract(phrases(text))
    return sorted(chosen, key=len)


def load_teacher(name: str) -> Teacher:
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name)
    model: Any = transformers.AutoModelForSeq2SeqLM.from_pretrained(name)

    def translate(batch: Sequence[str]) -> list[str]:
        inputs = tokenizer([TASK + text for text in batch], padding=True, return_tensors="pt")
        tokens = model.generate(**inputs, max_new_tokens=2 * inputs.input_ids.shape[1])
        return [re.sub("<pad>|</s>", "", text).strip() for text in tokenizer.batch_decode(tokens)]

    return translate


def repaired_pairs(
    english: Iterable[str], german: Iterable[str], corpus: Iterable[str]
) -> Iterator[tuple[str, str]]:
    """A word with a lost letter becomes the one word of `corpus` that fits, or its pair goes."""
    known = {word for text in corpus for word in WORD.findall(text)}

    def repair(word: re.Match[str]) -> str:
        if LOST not in word[0]:
            return word[0]
        pattern = re.compile(word[0].replace(LOST, "[^ -~]"))
        fitting = list(filter(pattern.fullmatch, known))
        return fitting[0] if len(fitting) == 1 else word[0]

    for source, raw in zip(english, german, strict=True):
        if LOST not in (target := WORD.sub(repair, raw)):
            yield source, target


def label(english: list[str], teacher: Teacher, folder: Path, corpus: Iterable[str] = ()) -> None:
    """The teacher's own file grows by a batch at a time; the training files come last."""
    source, target = folder / "teacher.en", folder / "teacher.de"
    if not english:
        raise CorpusError("the captions have no common word that the corpus lacks")
    is_ours = read_lines(source) == english if source.exists() else not any(folder.glob("train.*"))
    if not is_ours:
        raise CorpusError(f"{folder}: holds other sentences; choose a new folder")
    write_lines(source, english)
    german = read_lines(target) if target.exists() else []
    for first in trange(len(german), len(english), BATCH, desc="translating", unit="batch"):
        german += teacher(english[first : first + BATCH])
        write_lines(target, german)
    pairs = list(repaired_pairs(english, german, corpus))
    for side, code in enumerate(("en", "de")):
        write_lines(folder / f"train.{code}", (pair[side] for pair in pairs))
