from pathlib import Path

import pytest
import torch

from tests.helpers import BUILD, SHIPPED
from tests.parity.exported import random_decoder
from tests.tiny.decoders import VOCABULARY
from tools.bench.traces import engine_trace, pytorch_trace, relative_error
from tools.capfile.cnn import float_encoder_file
from tools.capfile.decoders import add_decoder
from tools.capfile.restore import restore
from tools.capfile.vit import vit_file
from tools.networks.decoders import RECURRENT_KINDS

TRACE = BUILD / "tests/decoder/trace"


@pytest.mark.parametrize("seed", range(4))
def test_float_logits_and_maps_match_pytorch(exported_cnn, seed):
    torch.manual_seed(seed)
    grid, tokens = torch.randn(14, 14, 64), torch.randint(len(VOCABULARY.words), (12,)).tolist()
    actual, expected = (
        engine_trace(TRACE, exported_cnn.float, grid, tokens),
        pytorch_trace(exported_cnn.decoder, grid, tokens),
    )
    assert max(map(relative_error, actual, expected)) < 1e-3


@pytest.mark.parametrize("kind", RECURRENT_KINDS)
@pytest.mark.parametrize("has_summary", [False, True])
def test_each_rule_and_wiring_matches_pytorch(exported_cnn, exported_vit, kind, has_summary):
    file = (
        vit_file(exported_vit.encoder) if has_summary else float_encoder_file(exported_cnn.encoder)
    )
    decoder = random_decoder(64, RECURRENT_KINDS[kind])
    add_decoder(file, decoder, VOCABULARY).write(Path("kind.cap"))
    grid = torch.randn((7, 7, 66) if has_summary else (14, 14, 64))
    tokens = torch.randint(len(VOCABULARY.words), (8,)).tolist()
    actual = engine_trace(TRACE, "kind.cap", grid, tokens)
    assert max(map(relative_error, actual, pytorch_trace(decoder, grid, tokens))) < 2e-3


def test_int8_arithmetic_at_the_shipped_size_follows_the_files_own_weights():
    _, decoder, vocabulary = restore(SHIPPED)
    torch.manual_seed(0)
    grid, tokens = torch.randn(14, 14, 512), vocabulary.encode(["<start 0>", "a", "dog", "on"])
    actual, expected = (
        engine_trace(TRACE, SHIPPED, grid, tokens),
        pytorch_trace(decoder, grid, tokens),
    )
    assert max(map(relative_error, actual, expected)) < 0.1


def test_an_int8_export_follows_the_network_that_it_was_made_from(exported_cnn):
    torch.manual_seed(0)
    grid, tokens = torch.randn(14, 14, 64), torch.randint(len(VOCABULARY.words), (12,)).tolist()
    actual = engine_trace(TRACE, exported_cnn.int8, grid, tokens)
    for ours, theirs in zip(actual, pytorch_trace(exported_cnn.decoder, grid, tokens), strict=True):
        assert (ours - theirs).norm() < 0.05 * theirs.norm()
