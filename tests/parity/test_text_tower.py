"""SigLIP 2's text tower and tokenizer, against `transformers` and `tokenizers`."""

import json

import pytest
import torch
from numpy.linalg import norm
from safetensors.torch import save_file
from torch.nn import functional
from transformers import SiglipConfig, SiglipModel

from tests.helpers import PROGRAM
from tests.parity.exported import pixels
from tests.parity.merged import run_merging
from tests.tiny.siglip import SIDE, WIDTH
from tests.tiny.siglip2 import EMBED, TOKENIZER, VOCABULARY, WORDS, embed, rows_of
from tools.bench.tokenizer_parity import differing_gemma_texts, random_texts
from tools.capfile import kit
from tools.capfile.model_file import ModelFile

TEXTS = ["A dog runs.", "the  Cat", "\u72ac", "", "a table " * 50]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    torch.manual_seed(6)
    folder = tmp_path_factory.mktemp("siglip2")
    sizes = {"intermediate_size": 96, "num_hidden_layers": 2, "num_attention_heads": 4}
    sizes["hidden_size"] = WIDTH
    config = SiglipConfig(
        text_config={**sizes, "vocab_size": len(VOCABULARY)},
        vision_config={**sizes, "image_size": SIDE, "patch_size": 8},
    )
    model = SiglipModel(config).requires_grad_(False).eval()
    for parameter in model.parameters():
        parameter += torch.randn_like(parameter) / 20
    model.logit_scale += 2
    model.logit_bias -= 5
    save_file(model.state_dict(), folder / kit.WEIGHTS)
    (folder / kit.TOKENIZER).write_text(json.dumps(TOKENIZER))
    sentences = [*random_texts(40), *WORDS, " ".join(WORDS * 10)]
    made = kit.siglip2_kit(model, folder, pixels(range(8), SIDE), sentences)
    kit.assemble(made, folder, folder / "tiny.cap", PROGRAM)
    return model, folder


def test_vectors_and_logits_match_transformers(exported):
    model, folder = exported
    wanted = model.text_model(kit.text_tokens(folder, TEXTS, 64)).pooler_output
    wanted = functional.normalize(wanted)
    found = torch.tensor(rows_of(embed(folder / "tiny.cap", TEXTS))).float()
    assert (found[:, 1:] - wanted).norm(dim=1).max() < 0.04 < torch.pdist(wanted).min()
    logits = wanted @ wanted[0] * model.logit_scale.exp() + model.logit_bias
    assert (found[:, 0] - logits).abs().max() < 0.1


def test_merged_tokens_match_transformers(exported):
    model, folder = exported
    file, tower = ModelFile.read(folder / "tiny.cap"), model.text_model
    file.header["merging"] = {"text": [2, 64]}
    file.write(folder / "merging.cap")
    exact = rows_of(embed(folder / "merging.cap", TEXTS))[:, 1:]
    quick = rows_of(embed(folder / "merging.cap", TEXTS, "quickly"))[:, 1:]
    assert (exact == rows_of(embed(folder / "tiny.cap", TEXTS))[:, 1:]).all()
    assert (quick[-1] == exact[-1]).all(), "the text fills every position"
    for tokens, found, whole in zip(
        kit.text_tokens(folder, TEXTS[:3], 64), quick, exact, strict=False
    ):
        kept = [int((tokens != VOCABULARY["<pad>"]).sum()) + 2, 64]
        states = tower.embeddings(tokens[None])[0]
        states = run_merging(tower.encoder.layers, states, kept, 63, 1, by_direction=True)
        wanted = functional.normalize(tower.head(tower.final_layer_norm(states[-1])), dim=0).numpy()
        assert norm(found - wanted) < 0.04 < norm(whole - wanted)


def test_tokens_match_tokenizers(exported):
    _, folder = exported
    assert differing_gemma_texts(EMBED, folder / "tiny.cap", folder, random_texts(2000)) == []
