"""A bidirectional LSTM under the captioner's decoder: the reference for src/api/translate.c."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import PackedSequence, pack_sequence, pad_packed_sequence

from tools.networks.dropout import Dropout
from tools.networks.lstm import EMBEDDING_GAIN, LstmDecoder, Widths

# An LSTM's states start far smaller than a photo's cells, and attention would be slow to form.
CELL_GAIN = 3.0


class Translator(nn.Module):
    def __init__(self, source: list[str], target: list[str], widths: Widths) -> None:
        super().__init__()
        self.source, self.target, half = source, target, widths.hidden // 2
        self.embedding = nn.Parameter(torch.randn(len(source), widths.embedding) * 0.05)
        self.reader = nn.LSTM(widths.embedding, half, bidirectional=True)
        for name, weight in self.reader.named_parameters():
            if name.startswith("weight_ih"):
                weight.data *= CELL_GAIN
        self.decoder = LstmDecoder(len(target), 2 * half, widths)

    def encode(self, sentences: Sequence[list[int]], dropout: Dropout) -> tuple[Tensor, Tensor]:
        """Cells, [sentences, longest, width] with zeros after each one's end, and the lengths."""
        tokens = pack_sequence([torch.tensor(own) for own in sentences], enforce_sorted=False)
        embedded = dropout(functional.embedding(tokens.data, self.embedding) * EMBEDDING_GAIN)
        states, _ = self.reader(PackedSequence(embedded, *tokens[1:]))
        cells, lengths = pad_packed_sequence(states, batch_first=True)
        return cells * CELL_GAIN, lengths
