"""Scores captions of pictures unlike COCO's: naming, tags, kind and doubt."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean

from tools.bench.engine import run_engine
from tools.data.corpus import Record, json_records

EVERY_TAG = ("--tags", "--min-tag", "0")
KIND_WORDS = {
    "screenshot": "screenshot,screen,webpage,web page,website,window,menu,dialog,interface,app",
    "chart": "chart,graph,plot,histogram",
    "document": "document,receipt,page,invoice,letter,paper,text,bill,manuscript,newspaper",
    "drawing": "drawing,cartoon,illustration,sketch,anime,animated,comic,clip art",
    "painting": "painting,painted,artwork",
    "logo": "logo,icon,symbol,emblem",
    "map": "map",
    "diagram": "diagram,flowchart,flow chart,schematic,chart",
}
PREAMBLE = re.compile(
    r"^((in|on|at) )?(this|the) ([\w ]+ of (this|the) )?(image|picture|photo)\b|\b(we|i) can see\b",
    re.IGNORECASE,
)


def holds(text: str, words: Iterable[str]) -> bool:
    """Any of the words, or its plural."""
    return any(re.search(rf"\b{re.escape(word)}(e?s)?\b", text, re.IGNORECASE) for word in words)


def names(line: Record, text: str) -> bool:
    return holds(text, (name.split()[-1] for name in line["names"] + line["general"]))


def reads(line: Record, text: str) -> bool:
    return holds(text, line["words"])


def has_bad_habit(text: str) -> bool:
    """A preamble, a word three times running, or three words that come twice."""
    words = re.findall(r"[^\W\d]+", text.lower())
    triples = list(zip(words, words[1:], words[2:], strict=False))
    loops = len(set(triples)) < len(triples) or any(len(set(own)) == 1 for own in triples)
    return loops or bool(PREAMBLE.search(text))


def run_list(program: Path, source: Path, flags: Sequence[str]) -> list[tuple[Record, Record]]:
    """Each line of the list, with its picture's record."""
    lines = list(json_records(source))
    paths = [source.parent / line["file_name"] for line in lines]
    return list(zip(lines, run_engine(program, paths, flags), strict=True))


def naming_scores(things: Sequence[tuple[Record, Record]]) -> dict[str, float]:
    def tags(record: Record) -> str:
        return ", ".join(tag["tag"] for tag in record["tags"][:5])

    return {
        "naming": fmean(names(line, record["caption"]) for line, record in things),
        "name_in_five_tags": fmean(names(line, tags(record)) for line, record in things),
        "things_doubted": fmean("doubt" in record for _, record in things),
    }


def kind_scores(kinds: Sequence[tuple[Record, Record]]) -> dict[str, float]:
    others = [(line["kind"], record) for line, record in kinds if line["kind"] != "photo"]
    return {
        "kind": fmean(holds(r["caption"], KIND_WORDS[kind].split(",")) for kind, r in others),
        "non_photos_doubted": fmean("doubt" in record for _, record in others),
    }
