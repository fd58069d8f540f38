"""A bidirectional LSTM under the captioner's decoder: the reference for src/translate.c."""

import copy
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import PackedSequence, pack_sequence, pad_packed_sequence

from tools.decoder import EMBEDDING_GAIN, Decoder, Widths
from tools.examples import Example
from tools.export import add_lstm
from tools.export_layers import add_weights
from tools.forcing import Unrolled
from tools.model_file import ModelFile
from tools.noise import Dropout
from tools.translation.subwords import language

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
        self.decoder = Decoder(len(target), 2 * half, widths)

    def encode(self, sentences: Sequence[list[int]], dropout: Dropout) -> tuple[Tensor, Tensor]:
        """Cells, [sentences, longest, width] with zeros after each one's end, and the lengths."""
        tokens = pack_sequence([torch.tensor(own) for own in sentences], enforce_sorted=False)
        embedded = dropout(functional.embedding(tokens.data, self.embedding) * EMBEDDING_GAIN)
        states, _ = self.reader(PackedSequence(embedded, *tokens[1:]))
        cells, lengths = pad_packed_sequence(states, batch_first=True)
        return cells * CELL_GAIN, lengths

    def gradients(
        self, sentences: Sequence[list[int]], examples: Sequence[Example], dropout: Dropout
    ) -> tuple[float, list[Tensor]]:
        cells, lengths = self.encode(sentences, dropout)
        bias = torch.where(torch.arange(cells.shape[1]) < lengths[:, None], 0.0, -1e4)
        gists = cells.sum(1) / lengths[:, None]
        unrolled = Unrolled(self.decoder, cells, gists, examples, dropout, bias)
        return unrolled.word_loss.item(), unrolled.gradients(unrolled.word_loss, self)

    @torch.no_grad()
    def to_file(self, name: str, precision: str = "int8") -> ModelFile:
        file = ModelFile()
        file.header.update(
            name=name,
            encoder={
                "kind": "bilstm",
                "precision": precision,
                "hidden_width": self.reader.hidden_size,
            },
            source_language=language(self.source, is_german=False),
            language=language(self.target, is_german=True),
        )
        file.add_tensor("source.embedding.weight", (self.embedding * EMBEDDING_GAIN).half())
        weights = self.reader.state_dict()
        for direction, end in (("forward", "l0"), ("backward", "l0_reverse")):
            weight = torch.cat([weights[f"weight_ih_{end}"], weights[f"weight_hh_{end}"]], 1)
            bias = weights[f"bias_ih_{end}"] + weights[f"bias_hh_{end}"]
            add_weights(file, f"source.{direction}", weight, bias)
        decoder, start = copy.deepcopy(self.decoder), self.decoder.widths.embedding
        for layer, first in (
            (decoder.start, 0),
            (decoder.key, 0),
            (decoder.lstm, start),
            (decoder.mix, start),
        ):
            layer.weight[:, first : first + decoder.channels] *= CELL_GAIN
        add_lstm(file, decoder)
        return file
