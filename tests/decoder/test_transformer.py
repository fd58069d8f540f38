import itertools
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from tests.helpers import BUILD, CAT, DEFAULT, Command, engine_grid, words_of
from tests.tiny import VOCABULARY, random_transformer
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
def test_each_wiring_matches_pytorch(tiny, tiny_vit, choices):
    decoder, has_summary = random_transformer(64, Wiring(*choices)), sum(choices) % 2
    file = vit_file(tiny_vit.encoder) if has_summary else float_encoder_file(tiny.encoder)
    add_decoder(file, decoder, VOCABULARY).write(Path("wired.cap"))
    grid = torch.randn((7, 7, 66) if has_summary else (14, 14, 64))
    tokens = torch.randint(len(VOCABULARY.words), (128,)).tolist()
    actual = engine_trace(TRACE, "wired.cap", grid, tokens)
    for reference in (decoder, restore_transformer(file)):
        assert max(map(relative_error, actual, pytorch_trace(reference, grid, tokens))) < 5e-3


@pytest.mark.parametrize("beam", [1, 3, 7])
def test_the_cache_follows_the_beam(tiny_vit, beam):
    torch.manual_seed(0)
    grids = torch.randn(20, 7, 7, 66)
    for index, grid in enumerate(grids):
        np.save(f"{index:02}.npy", grid)
    records = Command(tiny_vit.float).records("--features", ".", "-b", beam, "--top", beam, "-j1")
    step = transformer_search_step(tiny_vit.decoder, grids)
    expected = beam_search(step, Rules(VOCABULARY.language()), len(grids), beam)
    actual = [[words_of(candidate) for candidate in record["candidates"]] for record in records]
    assert len({record["caption"] for record in records}) > 10
    assert sum(a == e for a, e in zip(actual, expected, strict=True)) >= 19  # but for a near tie


def test_a_region_hides_the_other_cells_and_the_summary(tiny_vit):
    rng, records = np.random.default_rng(0), []
    inside = rng.normal(size=(3, 7, 64))
    for _ in range(2):
        grid = rng.normal(size=(7, 7, 66))
        grid[:3, :, :64] = inside
        np.save("grid.npy", grid)
        flags = ("--features", "grid.npy", "--region", "0,0,1,0.4", "--attention")
        records.append(Command(tiny_vit.int8).record(*flags))
    assert records[0] == records[1]
    for word in records[0]["words"]:
        assert np.sum(word["attention"][:3]) == pytest.approx(1, abs=1e-3)


def test_the_widest_and_longest_search_fits_the_cache(tiny_vit):
    record = Command(tiny_vit.int8).record(CAT, "-b", 32, "--min-words", 100)
    assert len(record["words"]) == 100


def test_the_shipped_int8_decoder_is_close_to_pytorch():
    file, grid = ModelFile.read(DEFAULT), engine_grid(DEFAULT, Image.open(CAT))
    tokens = list(map(file.header["language"]["vocabulary"].index, ["<start 0>", "a", "cat", "on"]))
    expected = pytorch_trace(restore_transformer(file), grid, tokens)
    assert max(map(relative_error, engine_trace(TRACE, DEFAULT, grid, tokens), expected)) < 0.1
