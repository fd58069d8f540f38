"""The LSTM's loss and gradients on known captions, arranged to be quick on one core."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pack_sequence

from tools.box_loss import box_loss
from tools.decoder import Decoder, lstm_update
from tools.examples import Example
from tools.noise import Dropout, read_grids

COVERAGE_WEIGHT = 1.0


class RecurrentProduct:
    """A matrix used at every step. Its gradient is one large product in place of many thin ones."""

    def __init__(self, weight: Tensor) -> None:
        self.constant = weight.detach().contiguous()
        self.inputs: list[Tensor] = []
        self.outputs: list[Tensor] = []

    def __call__(self, values: Tensor, bias: Tensor) -> Tensor:
        self.inputs.append(values.detach())
        self.outputs.append(torch.addmm(bias, values, self.constant.T))
        return self.outputs[-1]

    def gradient(self, output_gradients: Sequence[Tensor]) -> Tensor:
        return torch.cat(list(output_gradients)).T @ torch.cat(self.inputs)


class AdditiveScores(torch.autograd.Function):
    """sigmoid(keys + query) . score, with half of autograd's passes over [rows, cells, width].

    With all three doubled this is the tanh score plus a constant, in a quarter of tanh's time.
    """

    @staticmethod
    def forward(ctx: Any, keys: Tensor, query: Tensor, score: Tensor) -> Tensor:
        squashed = (keys + query[:, None]).sigmoid_()
        ctx.squashed, ctx.score = squashed, score
        return squashed @ score

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        squashed = ctx.squashed
        for_score = upstream.flatten() @ squashed.flatten(0, 1)
        for_keys = squashed.addcmul_(squashed, squashed, value=-1)
        for_keys.mul_(ctx.score).mul_(upstream[..., None])
        return for_keys, for_keys.sum(1), for_score


def gradients(
    decoder: Decoder,
    grids: Tensor,
    examples: Sequence[Example],
    dropout: Dropout,
    guidance: float = 1,
) -> tuple[float, list[Tensor]]:
    """The words' summed loss, and the whole loss's gradient for each parameter."""
    # Longest first, so that the rows still running at each step are the first ones.
    examples = sorted(examples, key=lambda example: -len(example.tokens))
    inputs = pack_sequence([torch.tensor(example.tokens[:-1]) for example in examples])
    targets = pack_sequence([torch.tensor(example.tokens[1:]) for example in examples]).data
    counts = inputs.batch_sizes.tolist()
    photos = torch.tensor([example.photo for example in examples])
    widths = decoder.widths

    rows, columns = grids.shape[1:3]
    seen, gists, _ = read_grids(grids, decoder.key.in_features, dropout)
    cells = seen[:, : rows * columns]
    keys, state = decoder.begin(cells, gists)
    cells, keys, state = cells[photos], (2 * keys).index_select(0, photos), state.select(photos)
    embedded = dropout(decoder.embed(inputs.data), 0.5)
    from_words = functional.linear(
        embedded, decoder.lstm.weight[:, : widths.embedding], decoder.lstm.bias
    )
    recur = RecurrentProduct(decoder.lstm.weight[:, widths.embedding :])
    look = RecurrentProduct(torch.cat([decoder.query.weight, decoder.gate.weight]))
    look_bias = torch.cat([decoder.query.bias, decoder.gate.bias])

    maps, outputs = [], []
    for count, word_part in zip(counts, from_words.split(counts), strict=True):
        if count < len(keys):
            cells, keys, state = cells[:count], keys[:count], state.select(slice(count))
        gates = recur(torch.cat([dropout(state.context, 0.5), state.hidden], dim=1), word_part)
        state.hidden, state.cell = lstm_update(gates, state.cell)
        query, gate = look(state.hidden, look_bias).tensor_split([widths.attention], dim=1)
        maps.append(AdditiveScores.apply(keys, 2 * query, 2 * decoder.score).softmax(1))
        state.context = gate.sigmoid() * (maps[-1][:, None] @ cells)[:, 0]
        outputs.append(torch.cat([state.context, state.hidden], dim=1))

    mixed = decoder.mix(torch.cat([embedded, dropout(torch.cat(outputs))], dim=1)).tanh()
    logits = functional.linear(dropout(mixed, 0.5), decoder.embedding, decoder.output_bias)
    weights = torch.tensor([example.weight for count in counts for example in examples[:count]])
    word_loss = functional.cross_entropy(logits, targets, reduction="none") @ weights
    coverage = torch.stack([functional.pad(m, (0, 0, 0, counts[0] - len(m))) for m in maps]).sum(0)
    starts = [0, *accumulate(counts)]
    boxed = [
        (starts[position] + row, boxes)
        for row, example in enumerate(examples)
        for position, boxes in example.boxes.items()
    ]
    shaping = COVERAGE_WEIGHT * len(targets) * (1 - coverage).square().mean()
    loss = word_loss + guidance * (shaping + box_loss(torch.cat(maps), boxed, rows, columns))

    parameters = list(decoder.parameters())
    found = torch.autograd.grad(
        loss, [*recur.outputs, *look.outputs, *parameters], materialize_grads=True
    )
    steps = len(counts)
    named = dict(zip(dict(decoder.named_parameters()), found[2 * steps :], strict=True))
    named["lstm.weight"][:, widths.embedding :] = recur.gradient(found[:steps])
    for_look = look.gradient(found[steps : 2 * steps]).tensor_split([widths.attention])
    named["query.weight"], named["gate.weight"] = for_look
    return word_loss.item(), list(named.values())
