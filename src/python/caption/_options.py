"""From the keywords of `caption` to the engine's options."""

from collections.abc import Iterable
from typing import TypedDict

from ._native import Handle, call

STYLES = ("short", "long")


class Keywords(TypedDict, total=False):
    beam: int | None
    prompt: str
    explain: str | None
    min_words: int
    max_words: int
    ban: Iterable[str]
    region: tuple[float, float, float, float] | None
    style: str
    ask: str | None
    tiles: int


def new_options(
    model: Handle,
    *,
    beam: int | None = None,
    prompt: str = "",
    explain: str | None = None,
    min_words: int = 0,
    max_words: int = 0,
    ban: Iterable[str] = (),
    region: tuple[float, float, float, float] | None = None,
    style: str = "short",
    ask: str | None = None,
    tiles: int = 1,
) -> Handle:
    options = Handle("options", call("options_new", model), model)
    if style not in STYLES:
        raise ValueError(f"the style must be one of {STYLES}")
    if beam is not None:
        call("options_set_beam", options, beam)
    if ask is not None:
        call("options_set_question", options, ask.encode())
    call("options_set_style", options, STYLES.index(style))
    call("options_set_tiles", options, tiles)
    call("options_set_length", options, min_words, max_words)
    if explain is None:
        call("options_set_prompt", options, prompt.encode())
    elif prompt:
        raise ValueError("give either prompt or explain")
    else:
        call("options_set_explain", options, explain.encode())
    for words in [ban] if isinstance(ban, str) else ban:
        call("options_ban", options, words.encode())
    if region is not None:
        call("options_set_region", options, *region)
    return options
