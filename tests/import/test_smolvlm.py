import json
from pathlib import Path

import numpy as np
import pytest

from tests.helpers import CAT, PROGRAM, Command, run
from tests.tiny.smolvlm import CONFIG, TOKENIZER, publish, published_tensors
from tools.capfile.model_file import ModelFile


@pytest.fixture
def pull(tiny_smolvlm, tmp_path):
    env = tiny_smolvlm.env | {"XDG_CACHE_HOME": str(tmp_path)}
    return lambda status=0: run(PROGRAM, "--pull", "mine", "--from", "own", env=env, status=status)


def test_a_fine_tune_converts_under_a_name_of_its_own(pull, tiny_smolvlm):
    halves = {name: own.astype(np.float16) for name, own in published_tensors(seed=9).items()}
    publish(Path("own"), halves)
    older = json.loads(json.dumps(TOKENIZER))
    older["model"]["merges"] = [" ".join(pair) for pair in older["model"]["merges"]]
    Path("own/tokenizer.json").write_text(json.dumps(older, indent=1), "utf-8-sig", newline="\r\n")
    pull()
    record = Command("caption/models/mine.cap").record(CAT)
    assert record["model"] == "mine" and record != Command(tiny_smolvlm.model).record(CAT)
    own, usual = ModelFile.read(Path("caption/models/mine.cap")), ModelFile.read(tiny_smolvlm.model)
    assert np.array_equal(own.array("tokenizer.merges"), usual.array("tokenizer.merges"))
    assert np.array_equal(own.array("last_norm.weight"), halves["model.text_model.norm.weight"])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("config.json", "{", "config.json is not JSON"),
        ("config.json", json.dumps(CONFIG).replace(": 96", ": 128"), "not that of SmolVLM"),
        ("config.json", json.dumps({**CONFIG, "scale_factor": 4}), "proj.weight does not have"),
        ("tokenizer.json", json.dumps({**TOKENIZER, "added_tokens": []}), "lacks <|im_start|>"),
        ("tokenizer.json", json.dumps(TOKENIZER).replace("BPE", "Unigram"), "byte-level BPE"),
        ("model.safetensors", "text", "not a safetensors file"),
    ],
    ids=range(6),
)
def test_a_wrong_file_is_named_and_nothing_is_installed(pull, name, content, cause):
    publish(Path("own"), published_tensors())
    Path("own", name).write_text(content)
    assert cause in pull(status=1).stderr and not Path("caption/models/mine.cap").exists()
