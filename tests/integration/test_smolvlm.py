"""The real smolvlm-256m, pulled into a cache of its own so that no user's default changes."""

import os
import subprocess
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download

from tests.helpers import BUILD, CAT, PROGRAM, ROOT, SAMPLES, Command, run
from tools.bench.open_world import has_bad_habit
from tools.bench.tokenizer_parity import differing_texts, random_texts
from tools.capfile.smolvlm_kit import PUBLISHED

pytestmark = pytest.mark.plain_build
NAME, SIGN, CHART = "smolvlm-256m", ROOT / "docs/images/sign.png", ROOT / "docs/images/chart.png"


@pytest.fixture(scope="module")
def env(users_cache, tmp_path_factory):
    env = users_cache | {"XDG_CACHE_HOME": str(tmp_path_factory.mktemp("own"))}
    pull = subprocess.run([PROGRAM, "-q", "--pull", NAME], env=env, capture_output=True)
    if pull.returncode != 0 and not os.environ.get("CI"):
        pytest.skip(f"{NAME} cannot be pulled: {pull.stderr.decode()}")
    assert pull.returncode == 0, pull.stderr
    return env


@pytest.fixture(scope="module")
def model(env):
    return Path(env["XDG_CACHE_HOME"], f"caption/models/{NAME}.cap")


def test_it_reads_answers_and_points(model):
    sign, chart, cup = Command(model).records(SIGN, CHART, SAMPLES / "coffee.jpg")
    assert "bridge closed" in sign["caption"].lower() and "rainfall" in chart["caption"].lower()
    assert not any(has_bad_habit(record["caption"]) for record in (sign, chart, cup))
    assert "winter" in Command(model)(CHART, "--ask", "Which season has most rain?").stdout.lower()
    words = Command(model).record(SAMPLES / "coffee.jpg", "--explain", "a cup and a spoon")["words"]
    assert words[1]["focus"][0] < words[4]["focus"][0] and words[1]["focus"][1] < 0.7


def test_a_paragraph_takes_under_450_megabytes(model):
    done = run("/usr/bin/time", "-f", "%M", PROGRAM, "-m", model, CAT, "-j2", "--style", "long")
    assert int(done.stderr) * 1024 < 450e6
    assert "cat" in done.stdout and done.stdout.count(". ") >= 2 and done.stdout.endswith(".\n")


def test_auto_hands_on_only_what_needs_it(env):
    records = Command("auto").records(CAT, SIGN, env=env)
    assert [record["model"] for record in records] == ["dinov2-transformer", NAME]


def test_the_tokenizer_is_the_published_one(model):
    repository, revision = PUBLISHED[NAME]
    published = Path(hf_hub_download(repository, "tokenizer.json", revision=revision)).parent
    assert differing_texts(BUILD / "tests/text/encode", model, published, random_texts(5000)) == []
