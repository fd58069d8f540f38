"""What training and measuring need of a decoder, whichever kind it is."""

from dataclasses import asdict
from typing import Any

from torch import Tensor

from tools.networks.lstm import Attention, LstmDecoder, Widths, lstm_search_step
from tools.networks.search import Step
from tools.networks.transformer import SMALL, Transformer, Wiring, transformer_search_step
from tools.networks.vit import StackShape

AnyDecoder = LstmDecoder | Transformer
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
        return LstmDecoder(vocabulary_size, grid_width, widths, RECURRENT_KINDS[kind])
    return Transformer(vocabulary_size, grid_width, SMALL, Wiring())


def to_saved(decoder: AnyDecoder) -> dict[str, Any]:
    if isinstance(decoder, LstmDecoder):
        described = {"widths": asdict(decoder.widths), "attention": asdict(decoder.attention)}
        return {"weights": decoder.state_dict(), **described}
    return {"weights": decoder.state_dict(), "shape": asdict(decoder.shape)}


def from_saved(saved: dict[str, Any]) -> AnyDecoder:
    decoder: AnyDecoder
    weights = saved["weights"]
    size = len(weights["embedding"])
    if "widths" in saved:
        widths, attention = Widths(**saved["widths"]), Attention(**saved.get("attention", {}))
        decoder = LstmDecoder(size, weights["start.weight"].shape[1], widths, attention)
    else:
        shape = StackShape(**saved["shape"])
        decoder = Transformer(size, weights["gist.weight"].shape[1], shape, Wiring())
    decoder.load_state_dict(weights)
    return decoder


def any_search_step(decoder: AnyDecoder, grids: Tensor) -> Step:
    if isinstance(decoder, LstmDecoder):
        return lstm_search_step(decoder, grids)
    return transformer_search_step(decoder, grids)
