"""From the keywords of `caption` to the engine's options, by the engine's own table of them."""

import json
import operator
from collections.abc import Iterable, Iterator, Mapping
from itertools import count, takewhile
from typing import Any, TypedDict

from ._native import Handle, call, library

TEXT, NUMBER, CHOICE, LIST, REGION, SWITCH = range(6)  # caption_option_type
OPTIONS = {
    row.contents.name.decode().replace("-", "_"): row.contents
    for row in takewhile(bool, map(library.caption_option_at, count()))
}
LIMITS = ("min_words", "max_words")  # for which 0 means none


class Keywords(TypedDict, total=False):
    """Only for type checkers. A test compares it with the table."""

    beam: int | None
    top: int
    prompt: str
    explain: str | None
    min_words: int
    max_words: int
    ban: Iterable[str]
    region: tuple[float, float, float, float] | None
    style: str
    ask: str | None
    context: str
    schema: str | Mapping[str, Any] | None
    stop: str | Iterable[str] | None
    max_tokens: int | None
    tiles: int
    effort: str
    read: bool
    read_languages: Iterable[str]


def as_texts(keyword: str, value: Any) -> Iterator[str]:
    option = OPTIONS[keyword]
    if option.type == NUMBER:
        yield str(operator.index(value))
    elif option.type == SWITCH:
        yield "1" if value else "0"
    elif option.type == REGION:
        yield ",".join(str(float(edge)) for edge in value)
    elif isinstance(value, Mapping) and keyword == "schema":
        yield json.dumps(value)
    elif (option.type == LIST or keyword == "stop") and not isinstance(value, str):
        yield from value
    elif option.type == CHOICE:
        choices = tuple(choice.decode() for choice in takewhile(bool, option.choices))
        if value not in choices:
            raise ValueError(f"the {keyword} must be one of {choices}")
        yield value
    else:
        yield value


def new_options(model: Handle, keywords: Mapping[str, Any]) -> Handle:
    for keyword in keywords:
        if keyword not in OPTIONS:
            raise TypeError(f"got an unexpected keyword argument {keyword!r}")
    if keywords.get("prompt") and keywords.get("explain") is not None:
        raise ValueError("give either prompt or explain")
    options = Handle("options", call("options_new", model), model)
    for keyword, option in OPTIONS.items():
        value = keywords.get(keyword)
        if value is None or (keyword in LIMITS and value == 0):
            continue
        for text in as_texts(keyword, value):
            call("options_set", options, option.name, text.encode())
    return options
