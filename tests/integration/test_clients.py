"""The real `openai` and `ollama` packages, against a server on loopback."""

import json
from typing import Literal

import ollama
import openai
import pytest
from pydantic import BaseModel

from tests.helpers import CAT, Command
from tests.serve.serving import Server, chat, data_url, forcing, message, said
from tests.tiny.smolvlm import NAME

KEY, QUESTION, QUICK = "sesame", "Why?", "dinov2-transformer"


class Label(BaseModel):
    name: str
    confidence: float


class Notes(BaseModel):
    description: str
    labels: list[Label]


class Count(BaseModel):
    animal: Literal["cat", "dog"]
    count: int
    is_asleep: bool | None


@pytest.fixture(scope="module")
def server(tiny_smolvlm):
    with Server("-m", QUICK, "--api-key", KEY, env=tiny_smolvlm.env) as server:
        yield server


@pytest.fixture(scope="module")
def answers(tiny_smolvlm):
    return {
        QUICK: Command(QUICK).record(CAT)["caption"],
        NAME: Command(tiny_smolvlm.model).record(CAT, "--ask", QUESTION)["caption"],
    }


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.mark.parametrize("model", [QUICK, NAME])
def test_openai(server, answers, model):
    client = openai.OpenAI(base_url=f"{server.url}/v1", api_key=KEY, max_retries=0)
    assert model in [entry.id for entry in client.models.list()]
    request = chat(data_url(CAT), QUESTION, model=model)
    assert client.chat.completions.create(**request).choices[0].message.content == answers[model]
    with client.chat.completions.stream(
        **request, stream_options={"include_usage": True}
    ) as stream:
        completion = stream.until_done().current_completion_snapshot  # random weights run on
    assert completion.choices[0].message.content == answers[model] and completion.usage.total_tokens

    content = [
        {"type": "input_text", "text": QUESTION},
        {"type": "input_image", "image_url": data_url(CAT)},
    ]
    asked = {"model": model, "input": [{"role": "user", "content": content}]}
    assert client.responses.create(**asked).output_text == answers[model]
    with client.responses.stream(**asked) as stream:
        *earlier, last = stream
    deltas = [event.delta for event in earlier if event.type == "response.output_text.delta"]
    assert "".join(deltas) == last.response.output_text == answers[model]
    assert last.type == ("response.completed" if model == QUICK else "response.incomplete")


def test_openai_parses_a_schema_and_raises_its_own_errors(server, answers):
    client = openai.OpenAI(base_url=f"{server.url}/v1", api_key=KEY, max_retries=0)
    request = chat(data_url(CAT), model=QUICK)
    notes = (
        client.chat.completions.parse(**request, response_format=Notes).choices[0].message.parsed
    )
    assert (notes.description, notes.labels[0].name) == (answers[QUICK], "cat")
    with pytest.raises(openai.NotFoundError, match="gpt"):
        client.chat.completions.create(**request | {"model": "gpt"})
    with pytest.raises(openai.AuthenticationError):
        client.with_options(api_key="wrong").chat.completions.create(**request)


@pytest.mark.parametrize("model", [QUICK, NAME])
def test_ollama(server, answers, model):
    client = ollama.Client(server.url, headers={"Authorization": f"Bearer {KEY}"})
    assert model in [entry.model for entry in client.list().models]
    assert "vision" in client.show(model).capabilities
    assert client.generate(model, QUESTION, images=[CAT]).response == answers[model]
    parts = client.generate(model, QUESTION, images=[CAT], stream=True)
    assert "".join(part.response for part in parts) == answers[model]
    messages = [{"role": "user", "content": QUESTION, "images": [CAT]}]
    assert client.chat(model, messages).message.content == answers[model]
    parts = client.chat(model, messages, stream=True)
    assert "".join(part.message.content for part in parts) == answers[model]
    filled = client.chat(model, messages, format=Notes.model_json_schema()).message.content
    assert Notes.model_validate_json(filled).labels
    with pytest.raises(ollama.ResponseError, match="not found"):
        list(client.chat("llava", messages, stream=True))


def test_both_clients_hold_a_three_turn_chat_about_a_picture(server):
    gpt = openai.OpenAI(base_url=f"{server.url}/v1", api_key=KEY, max_retries=0)
    llama = ollama.Client(server.url, headers={"Authorization": f"Bearer {KEY}"})
    gpt_turns = [{"role": "system", "content": "The cat is red."}]
    llama_turns, counts = list(gpt_turns), [0]
    for text, *photos in [("What?", CAT), ("Why?",), ("Who?",)]:
        gpt_turns.append(message("user", text, *photos))
        llama_turns.append({"role": "user", "content": text, "images": photos})
        first = gpt.chat.completions.create(model=NAME, messages=gpt_turns, max_tokens=20)
        second = llama.chat(NAME, llama_turns, options={"num_predict": 20})
        assert first.choices[0].message.content == second.message.content
        assert first.usage.prompt_tokens == second.prompt_eval_count > counts[-1] + 20
        counts.append(second.prompt_eval_count)
        gpt_turns.append(first.choices[0].message)
        llama_turns.append(second.message)
    alone = gpt.chat.completions.create(model=NAME, messages=gpt_turns[-2:-1], max_tokens=20)
    assert said(alone.model_dump()) != second.message.content


def test_a_language_model_keeps_to_each_clients_schema(server):
    gpt = openai.OpenAI(base_url=f"{server.url}/v1", api_key=KEY, max_retries=0)
    request = chat(data_url(CAT), QUESTION, model=NAME)
    parsed = gpt.chat.completions.parse(**request, response_format=Count).choices[0].message.parsed
    assert isinstance(parsed, Count)
    assert isinstance(
        gpt.responses.parse(model=NAME, input="Hi", text_format=Count).output_parsed, Count
    )
    with pytest.raises(openai.LengthFinishReasonError):
        gpt.chat.completions.parse(**request, response_format=Count, max_tokens=3)
    llama = ollama.Client(server.url, headers={"Authorization": f"Bearer {KEY}"})
    text = llama.generate(NAME, QUESTION, images=[CAT], format=Count.model_json_schema()).response
    assert Count.model_validate_json(text).animal == parsed.animal


def test_openai_gets_a_forced_call_by_either_protocol(server):
    client = openai.OpenAI(base_url=f"{server.url}/v1", api_key=KEY, max_retries=0)
    schema = Count.model_json_schema()
    request = {"model": NAME, "messages": [message("user", QUESTION)], **forcing(schema)}
    (call,) = client.chat.completions.create(**request).choices[0].message.tool_calls
    assert list(json.loads(call.function.arguments)) == schema["required"]
    with client.chat.completions.stream(**request) as stream:
        (streamed,) = stream.get_final_completion().choices[0].message.tool_calls
    assert streamed.function.arguments == call.function.arguments
    tools = [{"type": "function", "name": "save", "parameters": schema}]
    asked = {"model": NAME, "input": QUESTION, "tools": tools, "tool_choice": "required"}
    with client.responses.stream(**asked) as stream:
        deltas = [event.delta for event in stream if event.type.endswith("arguments.delta")]
        (item,) = stream.get_final_response().output
    assert (item.name, item.arguments, deltas) == (
        "save",
        call.function.arguments,
        [item.arguments],
    )
