"""The LSTM's loss and gradients under teacher forcing, arranged to be quick on one core."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_sequence

from tools.data.examples import Example
from tools.networks.dropout import Dropout, read_grids
from tools.networks.lstm import LstmDecoder, State, lstm_update
from tools.training.box_loss import box_loss

COVERAGE_WEIGHT = 1.0
STATE_READERS = ("query", "gate")  # the layers that read the state at each step, as one product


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


class Unrolled:
    """The decoder run over the examples, whose `photo` is an index into `cells`."""

    def __init__(
        self,
        decoder: LstmDecoder,
        cells: Tensor,
        pooled: Tensor,
        examples: Sequence[Example],
        dropout: Dropout,
        cell_bias: Tensor | None = None,
    ) -> None:
        # Longest first, so that the rows still running at each step are the first ones.
        self.examples = examples = sorted(examples, key=lambda example: -len(example.tokens))
        self.decoder, self.cells, self.dropout = decoder, cells.contiguous(), dropout
        inputs = pack_sequence([torch.tensor(example.tokens[:-1]) for example in examples])
        targets = pack_sequence([torch.tensor(example.tokens[1:]) for example in examples]).data
        self.counts: list[int] = inputs.batch_sizes.tolist()
        self.maps: list[Tensor] = []

        photos = torch.tensor([example.photo for example in examples])
        keys, state = decoder.begin(self.cells, pooled)
        self.keys = (2 * keys).index_select(0, photos) if decoder.is_additive else keys[:0]
        self.bias = torch.zeros(len(photos), 1) if cell_bias is None else cell_bias[photos]
        self.seat_examples()
        self.recur = RecurrentProduct(decoder.lstm.weight[:, decoder.widths.embedding :])
        self.readers = [getattr(decoder, name) for name in STATE_READERS if hasattr(decoder, name)]
        nothing = torch.zeros(0)
        self.read = RecurrentProduct(torch.cat([nothing, *(own.weight for own in self.readers)]))
        self.read_bias = torch.cat([nothing, *(own.bias for own in self.readers)])

        embedded = dropout(decoder.embed(inputs.data), 0.5)
        outputs = dropout(self.run_steps(embedded, state.select(photos)))
        mixed = decoder.mix(torch.cat([embedded, outputs], dim=1)).tanh()
        logits = functional.linear(dropout(mixed, 0.5), decoder.embedding, decoder.output_bias)
        weights = torch.tensor([e.weight for count in self.counts for e in examples[:count]])
        self.word_loss = functional.cross_entropy(logits, targets, reduction="none") @ weights

    def seat_examples(self) -> None:
        """A photo's examples sit side by side, so that a step reads its cells only once."""
        taken: Counter[int] = Counter()
        places = []
        for example in self.examples:
            places.append((example.photo, taken[example.photo]))
            taken[example.photo] += 1
        self.seats_a_photo = max(taken.values())
        self.seats = torch.tensor([photo * self.seats_a_photo + seat for photo, seat in places])

    def times_own(self, rows: Tensor, matrices: Tensor) -> Tensor:
        """Each row times its photo's matrix."""
        seats, room = self.seats[: len(rows)], len(matrices) * self.seats_a_photo
        seated = torch.zeros(room, rows.shape[1]).index_copy(0, seats, rows)
        products = seated.view(len(matrices), self.seats_a_photo, -1) @ matrices
        return products.flatten(0, 1).index_select(0, seats)

    def sampled(self, maps: Tensor) -> Tensor:
        """Hard attention draws one cell, with the soft map's gradient (Bengio et al. 2013).

        As in Xu et al., half of the time the soft map stands in for the draw.
        """
        generator = self.dropout.generator
        drawn = torch.multinomial(maps.detach(), 1, generator=generator)
        change = torch.zeros_like(maps).scatter_(1, drawn, 1) - maps.detach()
        return maps + change * (torch.rand(len(maps), 1, generator=generator) < 0.5)

    def attend(self, hidden: Tensor) -> Tensor:
        decoder, rule, count = self.decoder, self.decoder.attention.rule, len(hidden)
        if rule == "none":
            return torch.zeros(count, decoder.channels)
        query, gate = self.read(hidden, self.read_bias).tensor_split([-decoder.channels], dim=1)
        if decoder.is_additive:
            self.keys = self.keys[:count] if count < len(self.keys) else self.keys
            scores = AdditiveScores.apply(self.keys, 2 * query, 2 * decoder.score)
        else:
            query = (hidden if rule == "dot" else query) * decoder.channels**-0.5
            scores = self.times_own(query, self.cells.mT)
        self.maps.append((scores + self.bias[:count]).softmax(1))
        maps = self.sampled(self.maps[-1]) if rule == "hard" else self.maps[-1]
        return gate.sigmoid() * self.times_own(maps, self.cells)

    def run_steps(self, embedded: Tensor, state: State) -> Tensor:
        """Each word's context and hidden state."""
        lstm, first, outputs = self.decoder.lstm, self.decoder.attention.first, []
        from_words = functional.linear(embedded, lstm.weight[:, : embedded.shape[1]], lstm.bias)
        for word_part in from_words.split(self.counts):
            if len(word_part) < len(state.cell):
                state = state.select(slice(len(word_part)))
            if first:
                state.context = self.attend(state.hidden)
            joined = torch.cat([self.dropout(state.context, 0.5), state.hidden], dim=1)
            state.hidden, state.cell = lstm_update(self.recur(joined, word_part), state.cell)
            if not first:
                state.context = self.attend(state.hidden)
            outputs.append(torch.cat([state.context, state.hidden], dim=1))
        return torch.cat(outputs)

    def gradients(self, loss: Tensor, model: nn.Module) -> list[Tensor]:
        """For each parameter of `model`, which is the decoder or holds it."""
        parameters, steps = list(model.parameters()), len(self.counts)
        wanted = [*self.recur.outputs, *self.read.outputs, *parameters]
        found = torch.autograd.grad(loss, wanted, materialize_grads=True)
        own: dict[Tensor, Tensor] = dict(zip(parameters, found[-len(parameters) :], strict=True))
        embedding = self.decoder.widths.embedding
        own[self.decoder.lstm.weight][:, embedding:] = self.recur.gradient(found[:steps])
        if self.readers:
            weights = [layer.weight for layer in self.readers]
            joint = self.read.gradient(found[steps : 2 * steps])
            own.update(zip(weights, joint.split([len(w) for w in weights]), strict=True))
        return list(own.values())


def shaping_loss(unrolled: Unrolled, rows: int, columns: int) -> Tensor:
    """Each cell's attention should sum to one over a caption, and a noun's lie in its boxes."""
    counts, starts = unrolled.counts, [0, *accumulate(unrolled.counts)]
    padded = [functional.pad(m, (0, 0, 0, counts[0] - len(m))) for m in unrolled.maps]
    boxed = [
        (starts[position] + row, boxes)
        for row, example in enumerate(unrolled.examples)
        for position, boxes in example.boxes.items()
    ]
    coverage = COVERAGE_WEIGHT * sum(counts) * (1 - torch.stack(padded).sum(0)).square().mean()
    return coverage + box_loss(torch.cat(unrolled.maps), boxed, rows, columns)


def lstm_gradients(
    decoder: LstmDecoder,
    grids: Tensor,
    examples: Sequence[Example],
    dropout: Dropout,
    guidance: float = 1,
) -> tuple[float, list[Tensor]]:
    """The words' summed loss, and the whole loss's gradient for each parameter."""
    rows, columns = grids.shape[1:3]
    seen, pooled, _ = read_grids(grids, decoder.channels, dropout)
    unrolled = Unrolled(decoder, seen[:, : rows * columns], pooled, examples, dropout)
    loss = unrolled.word_loss
    if unrolled.maps:
        loss = loss + guidance * shaping_loss(unrolled, rows, columns)
    return unrolled.word_loss.item(), unrolled.gradients(loss, decoder)
