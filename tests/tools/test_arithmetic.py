import pytest
import torch

from tests.tiny import VOCABULARY, pixels, random_decoder
from tools import forcing
from tools.corpus import Box, Photo
from tools.evaluate import pointing
from tools.examples import Example
from tools.parity import relative_error
from tools.quantise import round_weights
from tools.restore import restore


@pytest.mark.parametrize("span", [1, 4])
def test_rounded_weights_cannot_overflow_and_errors_cancel(span):
    torch.manual_seed(span)
    weight, inputs = torch.randn(24, 160) + 0.5, torch.randn(999, 20) @ torch.randn(20, 160)
    errors = []
    for covariance in (None, torch.cov(inputs.T)):
        rounded, scale = round_weights(weight, span, covariance)
        for start in range(0, 160, 4 * span):
            for pair in (0, 2):
                lane = rounded[:, [start + 4 * s + pair + i for s in range(span) for i in (0, 1)]]
                assert 255 * lane.clamp_min(0).sum(1).max() < 2**15
                assert 255 * lane.clamp_max(0).sum(1).min() >= -(2**15)
        errors.append((inputs @ (rounded * scale[:, None] - weight).T).norm())
    assert errors[1] < errors[0] / 2 < 0.02 * (inputs @ weight.T).norm()


def test_an_int8_file_restores_to_nearly_its_network(tiny):
    encoder, decoder, vocabulary = restore(tiny.int8)
    expected = tiny.encoder(pixels([50]))
    assert (encoder(pixels([50])) - expected).norm() < 0.1 * expected.norm()
    assert max(map(relative_error, decoder.parameters(), tiny.decoder.parameters())) < 0.02
    assert vocabulary == VOCABULARY


def test_the_quick_gradients_equal_autograd_on_the_reference_decoder():
    decoder = random_decoder(8).requires_grad_()
    grids = torch.randn(2, 3, 4, 8)
    examples = [
        Example(1, [2, 5, 6, 0]),
        Example(0, [2, 7, 8, 9, 4, 0]),
        Example(1, [2, 3, 0]),
    ]
    _, actual = forcing.gradients(decoder, grids, examples, forcing.Dropout(0, torch.Generator()))
    loss, words = 0, sum(len(example.tokens) - 1 for example in examples)
    for example in examples:
        cells, coverage = grids[example.photo].flatten(0, 1)[None], 0
        keys, state = decoder.begin(cells)
        for token, following in zip(example.tokens, example.tokens[1:], strict=False):
            logits, maps, state = decoder.step(torch.tensor([token]), cells, keys, state)
            loss, coverage = (
                loss - logits.log_softmax(1)[0, following],
                coverage + maps,
            )
        loss += forcing.COVERAGE_WEIGHT * words / len(examples) * (1 - coverage).square().mean()
    expected = torch.autograd.grad(loss, list(decoder.parameters()))
    assert max(map(relative_error, actual, expected)) < 1e-3


def test_box_loss_prefers_attention_in_the_box():
    examples = [Example(0, [2, 5, 0], {0: [Box("dog", 0.5, 0, 1, 0.5)]})]
    losses = [forcing.box_loss(examples, [row[None]] * 2, 2, 2) for row in torch.eye(4)]
    assert torch.stack(losses).argmin() == 1


def test_pointing_counts_only_words_with_boxes():
    boxes = (Box("person", 0, 0, 0.3, 1), Box("dog", 0.4, 0.4, 0.9, 0.9))
    words = [{"word": word, "focus": [0.1, 0.1]} for word in ("two", "women", "dogs", "cat")]
    scores = pointing([{"words": words}], [Photo(None, (), boxes)])
    assert list(scores.values()) == [2, 0.5, 0.5, 1, 1]
