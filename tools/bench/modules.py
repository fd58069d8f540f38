"""The model's three parts as modules that PyTorch can trace."""

from torch import Tensor, nn

from tools.decoder import Decoder, State
from tools.encoder import Encoder


class EncoderModule(nn.Module):
    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, pixels: Tensor) -> Tensor:
        return self.encoder(pixels)


class BeginModule(nn.Module):
    def __init__(self, decoder: Decoder) -> None:
        super().__init__()
        self.decoder = decoder

    def forward(self, cells: Tensor) -> tuple[Tensor, ...]:
        keys, state = self.decoder.begin(cells)
        return keys, state.context, state.hidden, state.cell


class StepModule(BeginModule):
    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        tokens, parents, cells, keys, *carried = inputs
        logits, _, state = self.decoder.step(tokens, cells, keys, State(*carried).select(parents))
        return logits.log_softmax(1), state.context, state.hidden, state.cell
