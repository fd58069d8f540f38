import torch

from tests.helpers import BUILD
from tests.parity.exported_siglip import VOCABULARY
from tests.tiny.siglip import WIDTH
from tools.bench.traces import engine_trace
from tools.capfile.model_file import ModelFile
from tools.networks.copy_decoder import Batch
from tools.networks.dropout import Dropout
from tools.training.naming.grids import Pool


def test_logits_and_maps_match_pytorch(exported_siglip):
    grids = torch.randn(10, 4, 4, WIDTH, generator=torch.Generator().manual_seed(0))
    pool, memory = Pool(ModelFile.read(exported_siglip.model)), exported_siglip.memory
    generator, close = torch.Generator().manual_seed(1), 0
    for grid in grids:
        tokens = torch.randint(len(VOCABULARY.words), (24,), generator=generator).tolist()
        cells = grid.flatten(0, 1)[None]
        features = memory.features(memory.retrieve(pool(cells)))
        batch = Batch(cells, torch.ones(1, 1, 16), pool(cells), features, [tokens])
        logits, maps = exported_siglip.network(batch, Dropout(0, generator))
        actual = engine_trace(BUILD / "tests/decoder/trace", exported_siglip.model, grid, tokens)
        pairs = zip(actual, (logits, maps / maps.sum(1, keepdim=True)), strict=True)
        close += all((ours - theirs).norm() < 0.08 * theirs.norm() for ours, theirs in pairs)
    assert close >= 9  # int8 may swap two slots that nearly tie
