import random
from itertools import pairwise

import pytest
import torch
from pycocoevalcap.cider.cider import Cider as CocoCider

from tests.parity.exported import pixels, random_decoder, random_transformer
from tests.tiny.decoders import VOCABULARY
from tools.bench.grounding import invention, pointing
from tools.bench.traces import relative_error
from tools.capfile.quantise import round_weights
from tools.capfile.restore import restore
from tools.data.corpus import Box, Photo
from tools.data.examples import Example
from tools.networks.decoders import RECURRENT_KINDS
from tools.networks.dropout import Dropout
from tools.networks.transformer import Decoding
from tools.training.box_loss import box_loss
from tools.training.cider import Cider
from tools.training.heatmap_heads import choose_heads
from tools.training.lstm_loss import COVERAGE_WEIGHT
from tools.training.muon import orthogonalised
from tools.training.objective import decoder_gradients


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


def test_an_int8_file_restores_to_nearly_its_network(exported_cnn):
    encoder, decoder, vocabulary = restore(exported_cnn.int8)
    expected = exported_cnn.encoder(pixels([50]))
    assert (encoder(pixels([50])) - expected).norm() < 0.1 * expected.norm()
    assert max(map(relative_error, decoder.parameters(), exported_cnn.decoder.parameters())) < 0.02
    assert vocabulary == VOCABULARY


EXAMPLES = [
    Example(0, [2, 7, 8, 9, 4, 0]),
    Example(1, [2, 5, 6, 0], weight=-0.5),
    Example(1, [2, 5, 3, 7, 0]),
]


def quick_gradients(decoder, grids, guidance):
    return decoder_gradients(decoder, grids, EXAMPLES, Dropout(0, torch.Generator()), guidance)[1]


@pytest.mark.parametrize("kind", ["lstm", "additive", "dot", "general", "none"])
def test_the_quick_gradients_equal_autograd_on_the_reference_decoder(kind):
    decoder = random_decoder(8, RECURRENT_KINDS[kind]).requires_grad_()
    grids, loss = torch.randn(2, 3, 4, 8), 0
    words = sum(len(example.tokens) - 1 for example in EXAMPLES)
    for example in EXAMPLES:
        cells, coverage = grids[example.photo].flatten(0, 1)[None], 0
        keys, state = decoder.begin(cells)
        for token, following in pairwise(example.tokens):
            logits, maps, state = decoder.step(torch.tensor([token]), cells, keys, state)
            loss, coverage = (
                loss - example.weight * logits.log_softmax(1)[0, following],
                coverage + maps,
            )
        loss += COVERAGE_WEIGHT * words / len(EXAMPLES) * (1 - coverage).square().mean()
    expected = torch.autograd.grad(loss, list(decoder.parameters()))
    assert max(map(relative_error, quick_gradients(decoder, grids, 1), expected)) < 1e-3


def test_hard_attention_learns_where_to_look():
    decoder = random_decoder(8, RECURRENT_KINDS["hard"]).requires_grad_()
    assert all(gradient.any() for gradient in quick_gradients(decoder, torch.randn(2, 3, 4, 8), 0))


def test_the_transformers_quick_gradients_equal_autograd_on_its_reference():
    decoder = random_transformer(8).requires_grad_()
    grids, loss = torch.randn(2, 3, 4, 9), 0
    for example in EXAMPLES:
        decoding = Decoding(decoder, grids[[example.photo]])
        for token, following in pairwise(example.tokens):
            logits, _ = decoding.step(torch.tensor([token]))
            loss -= example.weight * logits.log_softmax(1)[0, following]
    expected = torch.autograd.grad(loss, list(decoder.parameters()))
    assert max(map(relative_error, quick_gradients(decoder, grids, 1), expected)) < 1e-3


def test_box_loss_prefers_attention_in_the_box():
    named = [(0, [Box("dog", 0.5, 0, 1, 0.5)])]
    assert torch.stack([box_loss(row[None], named, 2, 2) for row in torch.eye(4)]).argmin() == 1


def test_muon_keeps_directions_and_evens_their_sizes():
    torch.manual_seed(0)
    matrix = torch.randn(40, 10) * torch.logspace(0, -1.3, 10)
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    sizes = left.T @ orthogonalised(matrix) @ right.T
    assert torch.allclose(sizes, torch.eye(10), atol=0.35)


def test_the_reward_is_the_coco_scorers_cider():
    rng = random.Random(0)
    texts = [[rng.choices("abcdef", k=rng.randint(2, 12)) for _ in range(4)] for _ in range(20)]
    wanted = {i: [" ".join(words) for words in own[1:]] for i, own in enumerate(texts)}
    _, expected = CocoCider().compute_score(
        wanted, {i: [" ".join(t[0])] for i, t in enumerate(texts)}
    )
    cider = Cider([own[1:] for own in texts])
    assert [cider.scores(own[:1], own[1:])[0] for own in texts] == pytest.approx(expected)


def test_heads_are_chosen_by_pointing():
    targets = torch.eye(4)[[0, 1, 2, 3]].bool()
    maps = torch.zeros(4, 3, 4)
    maps[:, 0, 0] = 0.6  # always the corner
    maps[[1, 2], 2, [1, 2]] = 1  # right, where it looks at all
    maps[3, 1, 3] = 1
    assert choose_heads(maps, targets) == ([2, 1], 1)


def test_only_a_sure_mention_without_a_box_counts_as_invented():
    def boxed(*labels):
        return Photo(None, (), tuple(Box(label, 0, 0, 1, 1) for label in labels))

    cases = {
        "a man by a sign": boxed("person"),
        "a hot dog": boxed("hot dog", "stop sign"),
        "two dogs": boxed("person"),
        "a puppy at a stop sign": boxed("dog"),
        "a dog": boxed(),
    }
    records = [{"words": [{"word": word} for word in text.split()]} for text in cases]
    assert invention(records, list(cases.values())) == {"names_absent_object": 0.5}


def test_pointing_counts_only_words_with_boxes():
    boxes = (Box("person", 0, 0, 0.3, 1), Box("dog", 0.4, 0.4, 0.9, 0.9))
    words = [{"word": word, "focus": [0.1, 0.1]} for word in ("two", "women", "dogs", "cat")]
    scores = pointing([{"words": words}], [Photo(None, (), boxes)])
    assert list(scores.values()) == [2, 0.5, 0.5, 1, 1]
