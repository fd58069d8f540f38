import math

import numpy as np
import pytest
import torch

from tests.helpers import Command, save_grids, words_of
from tests.tiny.decoders import VOCABULARY
from tools.bench.traces import pytorch_trace
from tools.data.vocabulary import FIRST_START
from tools.networks.lstm import lstm_search_step
from tools.networks.search import Rules, beam_search


@pytest.fixture
def grids():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(30, 14, 14, 64)) + rng.normal(size=(30, 1, 1, 64))
    return torch.from_numpy(save_grids(values.astype(np.float32)))


@pytest.mark.parametrize("beam", [1, 3, 6])
def test_candidates_match_a_search_over_pytorch(exported_cnn, grids, beam):
    records = Command(exported_cnn.float).records("--features", ".", "-b", beam, "--top", beam)
    expected = beam_search(
        lstm_search_step(exported_cnn.decoder, grids), Rules(VOCABULARY.language()), 30, beam
    )
    actual = [[words_of(candidate) for candidate in record["candidates"]] for record in records]
    assert len({record["caption"] for record in records}) > 15
    assert sum(a == e for a, e in zip(actual, expected, strict=True)) >= 29  # but for a near tie


def test_each_word_carries_its_own_probability_and_map(exported_cnn, grids):
    record = Command(exported_cnn.float).record("--features", "03.npy", "--attention")
    tokens = VOCABULARY.encode(words_of(record))
    logits, maps = pytorch_trace(exported_cnn.decoder, grids[3], [FIRST_START, *tokens[:-1]])
    chances = logits.softmax(1)[range(len(tokens)), tokens]
    for word, chance, expected in zip(record["words"], chances, maps, strict=True):
        row, column = divmod(expected.argmax().item(), 14)
        assert word["probability"] == pytest.approx(chance.item(), rel=0.01)
        assert np.allclose(word["attention"], expected.view(14, 14), rtol=0.01, atol=1e-6)
        assert word["focus"] == pytest.approx([(column + 0.5) / 14, (row + 0.5) / 14], abs=1e-4)
    assert record["confidence"] == pytest.approx(math.exp(chances.log().mean()), rel=0.01)
