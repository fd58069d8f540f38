import json
import random

import jsonschema
import pytest
from caption import Captioner

from tests.generate.schemas import random_schema
from tests.helpers import CAT, DEFAULT, SAMPLES, Command
from tests.serve.serving import Server, encoded, events, forcing, message, said
from tests.tiny.smolvlm import NAME

CHAT, QUICK, COFFEE = "/v1/chat/completions", "dinov2-transformer", SAMPLES / "coffee.jpg"
TEXT = {"type": "string"}


@pytest.fixture(scope="module")
def server(tiny_smolvlm):
    with Server("-m", QUICK, "-j1", env=tiny_smolvlm.env) as server:
        yield server


@pytest.fixture(scope="module")
def captions():
    return [record["caption"] for record in Command(DEFAULT).records(CAT, COFFEE)]


def ask(server, *messages, status=200, **members):
    return server.json(CHAT, {"messages": messages, **members}, status=status)


def reason(completion):
    return completion["choices"][0]["finish_reason"]


@pytest.mark.plain_build
def test_a_chat_is_the_librarys_own_and_follow_ups_reuse_its_work(server, tiny_smolvlm):
    own = Captioner(tiny_smolvlm.model, 1).chat("The cat is red.")
    messages, before = [{"role": "system", "content": "The cat is red."}], 0
    for text, *photos in [("Hi",), ("What?", CAT, COFFEE), ("Why?",), ("And?", CAT)]:
        expected = own.ask(text, *photos, max_tokens=12)
        messages.append(message("user", text, *photos))
        answer = ask(server, *messages, model=NAME, max_tokens=12)
        assert (said(answer), reason(answer)) == (expected.text, "length")
        usage = answer["usage"]
        assert usage["prompt_tokens"] == expected.ending.prompt_tokens
        assert usage["completion_tokens"] == 12
        assert usage["prompt_tokens_details"]["cached_tokens"] > before - 16
        before = usage["prompt_tokens"]
        messages.append(message("assistant", expected.text))


def test_the_three_protocols_read_a_chat_alike(server):
    turns = [message("user", "What?", CAT), message("assistant", "A."), message("user", "Why?")]
    expected = said(ask(server, message("system", "Be brief."), *turns, model=NAME, max_tokens=30))
    assert expected != said(ask(server, *turns, model=NAME, max_tokens=30))
    request = {"model": NAME, "instructions": "Be brief.", "input": turns, "max_output_tokens": 30}
    response = server.json("/v1/responses", request)
    assert response["output"][0]["content"][0]["text"] == expected
    assert response["status"] == "incomplete"
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "What?", "images": [encoded(CAT)]},
        {"role": "assistant", "content": "A.", "images": None},
        {"role": "user", "content": "Why?"},
    ]
    request = {"model": NAME, "messages": messages, "options": {"num_predict": 30}}
    lines = server.lines("/api/chat", request)
    assert "".join(line["message"]["content"] for line in lines) == expected
    assert (lines[-1]["done_reason"], lines[-1]["eval_count"]) == ("length", 30)


def test_auto_holds_a_chat_with_a_picture_or_none(server):
    for photos in [(), (CAT,), (CAT, COFFEE)]:
        turns = [message("user", "A", *photos), message("assistant", "B"), message("user", "C")]
        assert said(ask(server, *turns, model="auto", max_tokens=9))


@pytest.mark.parametrize("model", [QUICK, NAME])
def test_a_stop_text_or_a_limit_ends_any_models_reply(server, model):
    turn = message("user", "Why?", CAT)
    whole = said(ask(server, turn, model=model, max_tokens=40))
    stop = whole.split()[3]
    expected = whole[: whole.index(stop)].strip()
    stopped = ask(server, turn, model=model, max_tokens=40, stop=["", "§", stop])
    assert (said(stopped).strip(), reason(stopped)) == (expected, "stop")
    request = {"messages": [turn], "model": model, "stop": stop, "stream": True}
    deltas = [event["choices"][0]["delta"] for event in events(server.text(CHAT, request))]
    assert "".join(delta.get("content", "") for delta in deltas).strip() == expected
    cut = ask(server, turn, model=model, max_completion_tokens=1)
    assert (reason(cut), cut["usage"]["completion_tokens"]) == ("length", 1)
    assert whole.startswith(said(cut)) and len(said(cut).split()) == 1


def test_a_captioner_captions_each_picture_of_the_latest_turn(server, captions):
    both = "\n".join(captions)
    assert said(ask(server, message("user", "These?", CAT, COFFEE))) == both
    apart = [message("user", "1", CAT), message("user", "2", COFFEE), message("user", "These?")]
    assert said(ask(server, *apart)) == both
    history = [message("user", "", CAT), message("assistant", "A.")] * 17
    assert said(ask(server, *history, message("user", "", COFFEE))) == captions[1]


def test_a_captioner_passes_a_connection_test(server):
    parts = [{"type": "text", "text": "Hi", "image_url": None}]
    assert "picture" in said(ask(server, {"role": "user", "content": parts}))
    lines = server.lines("/api/generate", {"prompt": "Hi"})
    assert "picture" in lines[0]["response"] and lines[-1]["done_reason"] == "stop"


def test_a_media_type_with_no_scheme_is_passed_over(server, captions):
    request = {"images": [f"image/jpeg;base64,{encoded(CAT)}"], "stream": False}
    assert server.json("/api/generate", request)["response"] == captions[0]


def test_200_random_schemas_are_each_obeyed(server):
    """Random weights know nothing of JSON, so all that is valid here is the constraint's doing."""
    texts = set()
    for seed in range(200):
        schema = random_schema(seed)
        request = {"model": NAME, "prompt": f"{seed}?", "format": schema, "stream": False}
        reply = server.json("/api/generate", request | {"images": [encoded(CAT)] * (seed % 2)})
        assert reply["done_reason"] == "stop", schema
        jsonschema.validate(json.loads(reply["response"]), schema)
        texts.add(reply["response"])
    assert len(texts) > 150


def catalogue_schema(rng):
    """Of the members that a captioner knows, with constraints that it may or may not meet."""

    def some(**keywords):
        return {name: value for name, value in keywords.items() if rng.random() < 0.2}

    def text():
        return TEXT | some(maxLength=rng.choice([2, 20]), minLength=rng.choice([1, 99]), enum=["x"])

    def an_object(**members):
        required = [name for name in members if rng.random() < 0.5]
        return {"type": "object", "properties": members, "required": required}

    score = {"type": rng.choice(["number", "integer"])} | some(minimum=0, maximum=0.5)
    item = rng.choice([text(), an_object(name=text(), confidence=score)])
    tags = {"type": "array", "items": item} | some(minItems=rng.choice([1, 30]), maxItems=1)
    unknown = {"anyOf": rng.sample([{"type": "boolean"}, {"type": "null"}], rng.randint(1, 2))}
    return an_object(description=text(), tags=tags, nsfw=unknown)


def test_a_captioner_obeys_a_schema_or_refuses_it(tiny_vit):
    rng, statuses = random.Random(0), []
    with Server("-m", tiny_vit.int8, "-j1") as server:
        for _ in range(100):
            schema = catalogue_schema(rng)
            request = {"format": schema, "images": [encoded(CAT)], "stream": False}
            connection = server.send("/api/generate", request)
            response = connection.getresponse()
            reply = json.load(response)
            connection.close()
            statuses.append(response.status)
            if response.status == 200:
                jsonschema.validate(json.loads(reply["response"]), schema)
            else:
                assert "the schema" in reply["error"]
    assert statuses.count(200) > 20 and statuses.count(400) > 20


def test_a_captioner_names_the_member_that_it_cannot_fill(server):
    schema = {"properties": {"caption": TEXT, "count": {"type": "integer"}}, "required": ["count"]}
    refusal = ask(server, message("user", "", CAT), **forcing(schema), status=400)
    assert '"count"' in refusal["error"]["message"]


def test_auto_fills_a_list_of_tags_and_leaves_other_schemas_to_its_language_model(server):
    def filled(model, **members):
        request = {"model": model, "format": {"properties": members}, "images": [encoded(CAT)]}
        return server.json("/api/generate", request | {"stream": False})

    tags = {"type": "array", "items": TEXT, "maxItems": 1}
    assert json.loads(filled("auto", tags=tags)["response"]) == {"tags": ["cat"]}
    written = filled("auto", tags=tags, count={"type": "integer"})
    assert written["prompt_eval_count"] and list(json.loads(written["response"])) == [
        "tags",
        "count",
    ]


@pytest.mark.parametrize("model", [QUICK, NAME])
def test_a_forced_call_has_arguments_that_fit(server, model):
    schema = {"properties": {"description": TEXT | {"maxLength": 30}}, "required": ["description"]}
    turn = message("user", "Describe it.", CAT)
    answer = ask(server, turn, model=model, **forcing(schema))
    reply = answer["choices"][0]["message"]
    (call,) = reply["tool_calls"]
    assert (reason(answer), reply["content"], call["function"]["name"]) == (
        "tool_calls",
        None,
        "save",
    )
    jsonschema.validate(json.loads(call["function"]["arguments"]), schema | {"type": "object"})
    result = {"role": "tool", "tool_call_id": call["id"], "content": "Saved."}
    assert said(ask(server, turn, reply, result, model=model, tools=forcing(schema)["tools"]))
    (call,) = ask(server, turn, model=model, **forcing(None))["choices"][0]["message"]["tool_calls"]
    assert call["function"]["arguments"] == "{}"


def test_a_language_models_keywords_are_the_things_that_it_names(server):
    request = {"model": NAME, "prompt": "Why?", "images": [encoded(CAT)], "stream": False}
    answer = json.loads(server.json("/api/generate", request | {"format": "json"})["response"])
    assert answer["description"] == server.json("/api/generate", request)["response"]
    words = {word for keyword in answer["keywords"] for word in keyword.split()}
    assert "red" in answer["description"] and "red" not in words and "cat" in words
