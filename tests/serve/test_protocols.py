"""The requests here have the shapes that each client's source sends."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.helpers import CAT, DEFAULT, SAMPLES, Command
from tests.serve.serving import Server, chat, data_url, encoded, events, said
from tests.tiny.smolvlm import NAME

CHAT, QUICK = "/v1/chat/completions", "dinov2-transformer"


@pytest.fixture(scope="module")
def server(tiny_smolvlm):
    with Server("-m", QUICK, env=tiny_smolvlm.env) as server:
        yield server


@pytest.fixture(scope="module")
def cat():
    return Command(DEFAULT).record(CAT, "--tags")


@pytest.mark.parametrize(
    ("query", "flags"),
    [
        ("", ""),
        ("tags=1&attention=1&top=4", "--tags --attention --top 4"),
        ("prompt=a%20dog&ban=cat,kitten&raw", "--prompt=a\tdog --ban cat,kitten --raw"),
        ("ban=cat&ban=kitten", "--ban cat,kitten"),
        ("region=0,0,0.5,1&max-words=5&beam=2", "--region 0,0,0.5,1 --max-words 5 --beam 2"),
    ],
)
def test_our_own_route_gives_the_commands_record(server, query, flags):
    expected = Command(DEFAULT).record("-", *filter(None, flags.split(" ")), input=CAT.read_bytes())
    assert server.json(f"/caption?{query}", CAT.read_bytes()) == expected


def test_batched_requests_each_get_their_own_caption(server):
    photos = sorted(SAMPLES.glob("*.jpg"))
    expected = [record["words"] for record in Command(DEFAULT).records(*photos)]
    with ThreadPoolExecutor(10) as pool:
        answers = pool.map(lambda photo: server.json("/caption", photo.read_bytes()), photos * 2)
        assert [answer["words"] for answer in answers] == expected * 2


def test_a_captioner_gives_its_caption_in_every_protocol(server, cat):
    assert said(server.json(CHAT, chat(data_url(CAT), "Write a poem."))) == cat["caption"]
    streamed = server.text(CHAT, chat(data_url(CAT), stream=True))
    deltas = [event["choices"][0]["delta"].get("content", "") for event in events(streamed)]
    assert "".join(deltas) == cat["caption"] and streamed.endswith("data: [DONE]\n\n")
    generate = {"model": f"{QUICK}:latest", "prompt": "Hi", "images": [encoded(CAT)]}
    assert server.json("/api/generate", generate | {"stream": False})["response"] == cat["caption"]
    lines = server.lines("/api/chat", {"messages": [{"role": "user", "images": [encoded(CAT)]}]})
    assert "".join(line["message"]["content"] for line in lines) == cat["caption"]
    assert [line["done"] for line in lines] == [False, True]


def test_a_language_model_follows_the_question_and_streams(server, tiny_smolvlm):
    expected = Command(tiny_smolvlm.model).record(CAT, "--ask", "Why?")["caption"]
    request = chat(data_url(CAT), "Why?", model=NAME, stream=True)
    deltas = [
        e["choices"][0]["delta"].get("content", "") for e in events(server.text(CHAT, request))
    ]
    assert "".join(deltas) == expected and len(deltas) > 3
    *pieces, record = server.lines(f"/caption?model={NAME}&ask=Why%3F&stream=1", CAT.read_bytes())
    assert "".join(piece["text"] for piece in pieces) == record["caption"] == expected


def test_photoprism_gets_labels_by_either_protocol(server, cat):
    scores = {"confidence": {"type": "number"}, "topicality": {"type": "number"}}
    label = {"type": "object", "properties": {"name": {"type": "string"}, **scores}}
    schema = {"type": "object", "properties": {"labels": {"type": "array", "items": label}}}
    content = [
        {"type": "input_text", "text": "Analyze the image."},
        {"type": "input_image", "image_url": data_url(CAT), "detail": "low"},
    ]
    request = {
        "input": [{"role": "user", "type": "message", "content": content}],
        "text": {"format": {"type": "json_schema", "name": "labels", "schema": schema}},
    }
    labels = [
        {"name": tag["tag"], "confidence": tag["probability"], "topicality": tag["probability"]}
        for tag in cat["tags"]
    ]
    answer = server.json("/v1/responses", request)["output"][0]["content"][0]["text"]
    assert json.loads(answer) == {"labels": labels} and labels[0]["name"] == "cat"
    prompt = "Analyze the image and return label objects with name, confidence, and topicality."
    request = {"prompt": prompt, "format": "json", "images": [encoded(CAT)], "stream": False}
    assert json.loads(server.json("/api/generate", request)["response"]) == {"labels": labels}


def test_imageindexer_gets_the_keys_that_its_prompt_spells(server, cat):
    prompt = 'Return a JSON object, as {"Description": str, "Keywords": list}.'
    assert json.loads(said(server.json(CHAT, chat(data_url(CAT), prompt)))) == {
        "Description": cat["caption"],
        "Keywords": [tag["tag"] for tag in cat["tags"]],
    }


@pytest.mark.parametrize("prompt", ["Write a caption. Plain text only, no JSON", "Is it JSON?"])
def test_a_mention_of_json_is_no_request_for_it(server, cat, prompt):
    assert said(server.json(CHAT, chat(data_url(CAT), prompt))) == cat["caption"]


def test_the_lists_name_what_can_caption(server):
    names = [model["id"] for model in server.json("/v1/models")["data"]]
    assert names[0] == QUICK and {"auto", NAME} <= set(names) and "en-de" not in names
    assert [model["name"] for model in server.json("/api/tags")["models"]] == names
    assert "vision" in server.json("/api/show", {"model": NAME})["capabilities"]
    assert server.json(f"/v1/models/{NAME}") in server.json("/v1/models")["data"]
    assert server.json("/api/pull", {"model": f"{NAME}:latest"}) == {"status": "success"}
    server.json("/api/show", {"name": "llava"}, status=404)
    assert (
        server.json("/api/generate", {"model": NAME, "keep_alive": "5m"})["done_reason"] == "load"
    )
    assert server.json("/health") == {"status": "ok"}


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        (CHAT, b"{", 400, "JSON"),
        (CHAT, {"messages": []}, 400, "no message"),
        (CHAT, {"messages": [{"content": [{"type": "input_audio"}]}]}, 400, "input_audio"),
        (CHAT, chat(data_url(CAT), logprobs=True), 400, "logprobs"),
        (CHAT, chat(data_url(CAT), max_tokens="9"), 400, "max_tokens"),
        (CHAT, chat(data_url(CAT), stop=[1]), 400, "stop"),
        (CHAT, chat(data_url(CAT), response_format={"type": "grammar"}), 400, "json_schema"),
        (CHAT, chat(data_url(CAT), tools=[{}, {}], tool_choice="required"), 400, "tool_choice"),
        (CHAT, {"model": NAME, "messages": [{"role": "assistant", "content": "A"}]}, 400, "last"),
        ("/v1/responses", {"input": "Hi", "previous_response_id": "a"}, 400, "previous_response"),
        ("/v1/models/llava", None, 404, QUICK),
        ("/api/generate", {"prompt": "Hi", "format": "json"}, 400, "picture"),
        ("/api/generate", {"prompt": "Hi", "raw": True}, 400, "raw"),
        ("/api/generate", {"model": NAME, "prompt": "x" * 20_000}, 400, "limit of 4096"),
        ("/api/generate", {"model": NAME, "prompt": "Hi", "format": {"not": {}}}, 400, '"not"'),
        ("/api/generate", {"images": [encoded(CAT), "AAAA"]}, 400, "picture 2"),
        ("/api/chat", {"model": NAME, "keep_alive": 0}, 400, "keep_alive"),
        ("/caption?" + "ban=a&" * 40, CAT.read_bytes(), 400, "parameters"),
        (CHAT, chat("data:image/png;base64,AAAA"), 400, "not a"),
        (CHAT, chat("data:image/png;base64,#"), 400, "base64"),
        (CHAT, chat(data_url(CAT), model="llava"), 404, QUICK),
        (CHAT, None, 405, "POST"),
        (CHAT, b"[" + b"0," * 100_001, 413, "values"),
        ("/v1/responses", {"input": 3}, 400, ""),
        ("/api/generate", {"images": [encoded(CAT)] * 17}, 400, "16 pictures"),
        ("/api/pull", {"model": "smolvlm-500m"}, 404, QUICK),
        ("/caption", CAT.read_bytes()[:900], 400, ""),
        ("/caption?bem=3", CAT.read_bytes(), 400, "bem"),
        ("/caption?region=0,0,9,9", CAT.read_bytes(), 400, "region"),
        ("/caption?ask=Why&stream=1", CAT.read_bytes(), 400, "smolvlm"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_errors_have_their_protocols_shape(server, path, body, status, cause):
    error = server.json(path, body, status=status)["error"]
    if path.startswith("/v1/"):
        assert error["type"] == "invalid_request_error"
        error = error["message"]
    assert isinstance(error, str) and cause in error
