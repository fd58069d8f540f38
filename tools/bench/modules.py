"""The model's three parts as modules that PyTorch can trace."""

from torch import Tensor, nn

from tools.networks.cnn import Cnn
from tools.networks.lstm import LstmDecoder, State


class EncoderModule(nn.Module):
    def __init__(self, encoder: Cnn) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, pixels: Tensor) -> Tensor:
        return self.encoder(pixels)


class BeginModule(nn.Module):
    def __init__(self, decoder: LstmDecoder) -> None:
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
