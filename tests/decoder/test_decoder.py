import pytest
import torch

from tests.helpers import BUILD, SHIPPED
from tests.tiny import VOCABULARY
from tools.parity import engine_trace, pytorch_trace, relative_error
from tools.restore import restore

TRACE = BUILD / "tests/decoder/trace"


@pytest.mark.parametrize("seed", range(4))
def test_float_logits_and_maps_match_pytorch(tiny, seed):
    torch.manual_seed(seed)
    grid, tokens = torch.randn(14, 14, 64), torch.randint(len(VOCABULARY.words), (12,)).tolist()
    actual, expected = (
        engine_trace(TRACE, tiny.float, grid, tokens),
        pytorch_trace(tiny.decoder, grid, tokens),
    )
    assert max(map(relative_error, actual, expected)) < 1e-3


def test_the_shipped_int8_decoder_is_close_to_pytorch():
    _, decoder, vocabulary = restore(SHIPPED)
    torch.manual_seed(0)
    grid, tokens = torch.randn(14, 14, 512), vocabulary.encode(["<start 0>", "a", "dog", "on"])
    actual, expected = (
        engine_trace(TRACE, SHIPPED, grid, tokens),
        pytorch_trace(decoder, grid, tokens),
    )
    assert max(map(relative_error, actual, expected)) < 0.1
