import itertools
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from tests.helpers import BUILD, CAT, DEFAULT, Command, words_of
from tests.parity.exported import engine_tensor, random_transformer
from tests.tiny.decoders import VOCABULARY
from tools.bench.traces import engine_trace, pytorch_trace, relative_error
from tools.capfile.cnn import float_encoder_file
from tools.capfile.decoders import add_decoder
from tools.capfile.model_file import ModelFile
from tools.capfile.restore import restore_transformer
from tools.capfile.vit import vit_file
from tools.networks.search import Rules, beam_search
from tools.networks.transformer import Wiring, transformer_search_step

TRACE = BUILD / "tests/decoder/trace"


@pytest.mark.parametrize("choices", list(itertools.product([False, True], repeat=3)))
def test_each_wiring_matches_pytorch(exported_cnn, exported_vit, choices):
    decoder, has_summary = random_transformer(64, Wiring(*choices)), sum(choices) % 2
    file = (
        vit_file(exported_vit.encoder) if has_summary else float_encoder_file(exported_cnn.encoder)
    )
    add_decoder(file, decoder, VOCABULARY).write(Path("wired.cap"))
    grid = torch.randn((7, 7, 66) if has_summary else (14, 14, 64))
    tokens = torch.randint(len(VOCABULARY.words), (128,)).tolist()
    actual = engine_trace(TRACE, "wired.cap", grid, tokens)
    for reference in (decoder, restore_transformer(file)):
        assert max(map(relative_error, actual, pytorch_trace(reference, grid, tokens))) < 5e-3


@pytest.mark.parametrize("beam", [1, 3, 7])
def test_the_cache_follows_the_beam(exported_vit, beam):
    torch.manual_seed(0)
    grids = torch.randn(20, 7, 7, 66)
    for index, grid in enumerate(grids):
        np.save(f"{index:02}.npy", grid)
    records = Command(exported_vit.float).records(
        "--features", ".", "-b", beam, "--top", beam, "-j1"
    )
    step = transformer_search_step(exported_vit.decoder, grids)
    expected = beam_search(step, Rules(VOCABULARY.language()), len(grids), beam)
    actual = [[words_of(candidate) for candidate in record["candidates"]] for record in records]
    assert len({record["caption"] for record in records}) > 10
    assert sum(a == e for a, e in zip(actual, expected, strict=True)) >= 19  # but for a near tie


def test_int8_arithmetic_at_the_shipped_size_follows_the_files_own_weights():
    file, grid = ModelFile.read(DEFAULT), engine_tensor(DEFAULT, Image.open(CAT))
    tokens = list(map(file.header["language"]["vocabulary"].index, ["<start 0>", "a", "cat", "on"]))
    expected = pytorch_trace(restore_transformer(file), grid, tokens)
    assert max(map(relative_error, engine_trace(TRACE, DEFAULT, grid, tokens), expected)) < 0.1


def test_an_int8_export_follows_the_network_that_it_was_made_from(exported_vit):
    torch.manual_seed(0)
    grid, tokens = torch.randn(7, 7, 66), torch.randint(len(VOCABULARY.words), (12,)).tolist()
    actual = engine_trace(TRACE, exported_vit.int8, grid, tokens)
    for ours, theirs in zip(actual, pytorch_trace(exported_vit.decoder, grid, tokens), strict=True):
        assert (ours - theirs).norm() < 0.05 * theirs.norm()
