"""What training and measuring need of a decoder, whichever kind it is."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from torch import Tensor

from tools.decoder import Attention, Decoder, Widths, search_step
from tools.examples import Example
from tools.forcing import gradients
from tools.noise import Dropout
from tools.search import Step
from tools.transformer import SMALL, Transformer, Wiring, transformer_search_step
from tools.transformer_forcing import transformer_gradients
from tools.vit import StackShape

AnyDecoder = Decoder | Transformer
RECURRENT_KINDS = {
    "lstm": Attention(),  # additive, from the new state
    "additive": Attention("additive", first=True),
    "hard": Attention("hard", first=True),
    "dot": Attention("dot"),
    "general": Attention("general"),
    "none": Attention("none"),
}
KINDS = (*RECURRENT_KINDS, "transformer")


def untrained(kind: str, vocabulary_size: int, grid_width: int) -> AnyDecoder:
    if kind in RECURRENT_KINDS:
        widths = Widths(hidden=grid_width) if kind == "dot" else Widths()
        return Decoder(vocabulary_size, grid_width, widths, RECURRENT_KINDS[kind])
    return Transformer(vocabulary_size, grid_width, SMALL, Wiring())


def to_saved(decoder: AnyDecoder) -> dict[str, Any]:
    if isinstance(decoder, Decoder):
        described = {"widths": asdict(decoder.widths), "attention": asdict(decoder.attention)}
        return {"weights": decoder.state_dict(), **described}
    return {"weights": decoder.state_dict(), "shape": asdict(decoder.shape)}


def from_saved(saved: dict[str, Any]) -> AnyDecoder:
    decoder: AnyDecoder
    weights = saved["weights"]
    size = len(weights["embedding"])
    if "widths" in saved:
        widths, attention = Widths(**saved["widths"]), Attention(**saved.get("attention", {}))
        decoder = Decoder(size, weights["start.weight"].shape[1], widths, attention)
    else:
        shape = StackShape(**saved["shape"])
        decoder = Transformer(size, weights["gist.weight"].shape[1], shape, Wiring())
    decoder.load_state_dict(weights)
    return decoder


def decoder_gradients(
    decoder: AnyDecoder,
    grids: Tensor,
    examples: Sequence[Example],
    dropout: Dropout,
    guidance: float,
) -> tuple[float, list[Tensor]]:
    if isinstance(decoder, Decoder):
        return gradients(decoder, grids, examples, dropout, guidance)
    return transformer_gradients(decoder, grids, examples, dropout, guidance)


def any_search_step(decoder: AnyDecoder, grids: Tensor) -> Step:
    if isinstance(decoder, Decoder):
        return search_step(decoder, grids)
    return transformer_search_step(decoder, grids)
