from pathlib import Path

import numpy as np
import pytest
import torch

from tests.helpers import translation_of, words_of
from tests.parity.exported import random_translator
from tools.bench.traces import pytorch_trace
from tools.capfile.translator import translator_file
from tools.data.subwords import encode, source_parts
from tools.data.vocabulary import FIRST_START, split_words
from tools.networks.dropout import Dropout


@pytest.mark.parametrize("text", ["A man rides a horse.", "Café", "a man's T-shirts, a zebra"])
def test_probabilities_and_alignments_match_pytorch(text):
    model = random_translator()
    translator_file(model, "tiny", "float32").write(Path("tiny.cap"))
    record = translation_of("-m", "tiny.cap", text)
    source = encode(model.source, map(source_parts, split_words(text)))
    target = encode(model.target, [[word] for word in words_of(record)])
    cells, _ = model.encode([[t for own in source for t in own]], Dropout(0, torch.Generator()))
    tokens, sizes = [t for own in target for t in own], list(map(len, target))
    logits, maps = pytorch_trace(model.decoder, cells, [FIRST_START, *tokens[:-1]])
    chances = logits.softmax(1)[range(len(tokens)), tokens]
    assert record["source_words"] == split_words(text)
    for word, own, rows in zip(
        record["words"], chances.split(sizes), maps.split(sizes), strict=True
    ):
        expected = [part.sum() for part in rows.mean(0).split(list(map(len, source)))]
        assert word["probability"] == pytest.approx(own.prod().item(), rel=0.02)
        assert np.allclose(word["attention"], [expected], atol=2e-3)
