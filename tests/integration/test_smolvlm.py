"""The real smolvlm-256m, pulled into a cache of its own so that no user's default changes."""

import json
import re
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download

from tests.helpers import BUILD, CAT, PROGRAM, ROOT, SAMPLES, Command, needs_shared, run
from tests.printing import NOTICE, printed
from tests.quality import open_world, wikipedia_cider
from tests.serve.serving import Server, encoded, forcing, message, said
from tools.bench.open_world import has_bad_habit, naming_scores, reads
from tools.bench.tokenizer_parity import differing_texts, random_texts
from tools.capfile.smolvlm_kit import PUBLISHED

pytestmark = pytest.mark.plain_build
NAME, SIGN, CHART = "smolvlm-256m", ROOT / "docs/images/sign.png", ROOT / "docs/images/chart.png"


@pytest.fixture(scope="module")
def env(users_cache, pulled, tmp_path_factory):
    env = users_cache | {"XDG_CACHE_HOME": str(tmp_path_factory.mktemp("own"))}
    pulled(NAME, env)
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


@needs_shared
def test_auto_describes_sharp_pictures_and_reads_their_text(pulled, model, monkeypatch):
    """Each floor is a little under what it scores on these same pictures."""
    for path in (pulled("siglip2-transformer"), model):
        Path(path.name).symlink_to(path)
    monkeypatch.setenv("CAPTION_MODELS", str(Path.cwd()))
    auto = f"auto:siglip2-transformer+{NAME}"
    assert wikipedia_cider(auto, 8) >= 0.33
    assert naming_scores(open_world(auto, "things", 12))["naming"] >= 0.71
    lettered = open_world(auto, "text", 3)
    assert sum(reads(line, record["caption"]) for line, record in lettered) >= 10


def test_the_tokenizer_is_the_published_one(model):
    repository, revision = PUBLISHED[NAME]
    published = Path(hf_hub_download(repository, "tokenizer.json", revision=revision)).parent
    assert differing_texts(BUILD / "tests/text/encode", model, published, random_texts(5000)) == []


@pytest.fixture(scope="module")
def server(model):
    with Server("-m", model) as server:
        yield server


def complete(server, *messages, **members):
    return server.json("/v1/chat/completions", {"messages": messages, **members})


def test_a_system_prompt_and_an_earlier_turn_are_remembered(server):
    fact, question = "The cat in the photo is named Biscuit.", "What is the name of the cat?"
    told = complete(server, message("system", fact), message("user", question, CAT))
    turns = [message("user", fact, CAT), message("assistant", "It is a tabby.")]
    reminded = complete(server, *turns, message("user", question))
    assert "Biscuit" in said(told) and "Biscuit" in said(reminded)
    assert reminded["usage"]["prompt_tokens_details"]["cached_tokens"] >= 64
    assert "Biscuit" not in said(complete(server, message("user", question, CAT)))


def test_a_greeting_is_answered_and_a_stop_text_ends_a_description(server):
    assert said(complete(server, message("user", "Hello"), max_completion_tokens=1))
    turn = message("user", "Describe this image in detail.", CAT)
    stopped = complete(server, turn, stop=["."], max_tokens=40)
    assert "cat" in said(stopped) and "." not in said(stopped)
    assert stopped["choices"][0]["finish_reason"] == "stop"


def test_json_says_what_the_picture_shows(server):
    members = {"animal": {"type": "string"}, "count": {"type": "integer"}}
    schema = {"type": "object", "properties": members, "required": list(members)}
    turn = message("user", "Which animal is this, and how many are there?", CAT)
    (call,) = complete(server, turn, **forcing(schema))["choices"][0]["message"]["tool_calls"]
    answer = json.loads(call["function"]["arguments"])
    assert "cat" in answer["animal"].lower() and answer["count"] == 1
    request = {"prompt": "Give keywords.", "format": "json", "images": [encoded(CAT)]}
    keywords = json.loads(server.lines("/api/generate", request)[0]["response"])["keywords"]
    assert "cat" in keywords and not {"big", "green", "looking"} & set(keywords)


def answer(model, page, question):
    page.save("print.png")
    return Command(model)("print.png", "--max-words", 100, "--ask", question).stdout


def test_a_number_far_down_a_long_screenshot_is_found(model):
    lines = [f"Item {index}: a packet of seeds" for index in range(150)]
    lines[110] = "Your order number is 73946"
    page = printed(lines, (540, 5000), 21)[0]
    assert "73946" in answer(model, page, "What is the order number?")


def test_a_run_of_one_digit_is_copied_whole(model):
    page = printed(["Serial number", "4000000091"])[0]
    assert re.search(r"\b4000000091\b", answer(model, page, "What does the text say?"))


def test_the_small_print_of_a_page_is_transcribed(model):
    lines = [
        "The committee met on Monday in the library, with eleven members present.",
        "The secretary said that the new shelves had cost less than was feared.",
        "The yearly fee for a family will rise to 87 pounds in the autumn.",
    ]
    page = printed(lines, (1240, 1754), 22)[0]
    assert " ".join(lines) in answer(model, page, "Transcribe all the text on this page.")


def test_auto_reads_a_notice_that_is_upside_down(env):
    printed(NOTICE)[0].rotate(180).save("notice.png")
    caption = Command("auto").record("notice.png", env=env)["caption"]
    assert re.search("swimmers|pool", caption, re.IGNORECASE), caption


def test_cyrillic_is_quoted_rightly_or_not_at_all(env):
    printed(["ВХОД ЗАКРЫТ"], height=70, ink="white", paper="green")[0].save("sign.png")
    for flags in ([], ["--read-languages", "rus"]):
        caption = Command("auto").record("sign.png", *flags, env=env)["caption"]
        assert not re.search(r'(says |")[a-z0-9]{2}', caption, re.IGNORECASE), caption
    assert "ВХОД ЗАКРЫТ" in caption
