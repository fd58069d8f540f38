"""The decoder's loss and gradients on known captions, arranged to be quick on one core."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pack_sequence

from tools.corpus import Box
from tools.decoder import Decoder, lstm_update
from tools.examples import Example

COVERAGE_WEIGHT = 1.0
BOX_MASS_WEIGHT = 0.3
BOX_SHAPE_WEIGHT = 0.2


@dataclass
class Dropout:
    rate: float
    generator: torch.Generator

    def __call__(self, values: Tensor, share: float = 1) -> Tensor:
        rate = self.rate * share
        if rate == 0:
            return values
        return values * ((torch.rand(values.shape, generator=self.generator) >= rate) / (1 - rate))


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


def box_shapes(boxes: Sequence[Box], rows: int, columns: int) -> tuple[Tensor, Tensor]:
    """How much of each cell the boxes cover, and a map that peaks at their middles."""
    edges = torch.tensor([[box.top, box.bottom, box.left, box.right] for box in boxes])

    def along(start: Tensor, end: Tensor, count: int) -> tuple[Tensor, Tensor]:
        start, end, index = start[:, None] * count, end[:, None] * count, torch.arange(count)
        cover = (torch.minimum(end, index + 1) - torch.maximum(start, index)).clamp(0, 1)
        offset = (2 * index + 1 - start - end) / (end - start).clamp_min(2)
        return cover, cover * torch.exp(-2 * offset**2)

    down, across = along(edges[:, 0], edges[:, 1], rows), along(edges[:, 2], edges[:, 3], columns)
    cover, bump = (
        (y[:, :, None] * x[:, None]).amax(0).flatten() for y, x in zip(down, across, strict=True)
    )
    return cover, bump / bump.sum().clamp_min(1e-9)


def box_loss(examples: Sequence[Example], maps: list[Tensor], rows: int, columns: int) -> Tensor:
    """Draws the map of a word that names a box into that box, and spreads it over the middle."""
    starts = torch.tensor([0, *map(len, maps)]).cumsum(0).tolist()
    named = [
        (starts[position] + row, *box_shapes(boxes, rows, columns))
        for row, example in enumerate(examples)
        for position, boxes in example.boxes.items()
    ]
    if not named:
        return torch.zeros(())
    indices, covers, bumps = zip(*named, strict=True)
    chosen = torch.cat(maps)[list(indices)] + 1e-7
    mass = ((chosen * torch.stack(covers)).sum(1) + 1e-6).log().sum()
    return -BOX_MASS_WEIGHT * mass - BOX_SHAPE_WEIGHT * (torch.stack(bumps) * chosen.log()).sum()


def gradients(
    decoder: Decoder, grids: Tensor, examples: Sequence[Example], dropout: Dropout
) -> tuple[float, list[Tensor]]:
    """The words' summed loss, and the whole loss's gradient for each parameter."""
    # Longest first, so that the rows still running at each step are the first ones.
    examples = sorted(examples, key=lambda example: -len(example.tokens))
    inputs = pack_sequence([torch.tensor(example.tokens[:-1]) for example in examples])
    targets = pack_sequence([torch.tensor(example.tokens[1:]) for example in examples]).data
    counts = inputs.batch_sizes.tolist()
    photos = torch.tensor([example.photo for example in examples])
    widths = decoder.widths

    cells = grids.flatten(1, 2)
    keys, state = decoder.begin(cells)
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
    word_loss = functional.cross_entropy(logits, targets, reduction="sum")
    coverage = torch.stack([functional.pad(m, (0, 0, 0, counts[0] - len(m))) for m in maps]).sum(0)
    loss = word_loss + COVERAGE_WEIGHT * len(targets) * (1 - coverage).square().mean()
    loss = loss + box_loss(examples, maps, *grids.shape[1:3])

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
