"""Who is served first. How long that takes is for `python -m tools.bench.fairness`."""

import os
import select
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from tests.helpers import CAT, Command
from tests.serve.serving import Server, encoded
from tests.tiny.smolvlm import NAME

PHOTO = CAT.read_bytes()
HEADERS = b"POST /caption HTTP/1.1\r\nHost: localhost\r\nX-Slow: "
WRITERS = 4  # that a server with one thread has
# Work that outlasts, many times over, the few requests that a test sends meanwhile.
ENDLESS = {
    "model": NAME,
    "prompt": "Why?",
    "format": {
        "properties": {str(i): {"enum": [f"{i}-{j:040}" for j in range(60)]} for i in range(20)}
    },
}


def has_news(sock, seconds=0):
    return bool(select.select([sock], [], [], seconds)[0])


def slow_server(model, most_waiting, env):
    env = env | {"CAPTION_KERNELS": "portable"}
    return Server("-m", model, "-j1", "--queue", most_waiting, env=env)


def send_endless(server, count, stack):
    sent = (server.send("/api/generate", ENDLESS) for _ in range(count))
    return [stack.enter_context(closing(connection)) for connection in sent]


def test_a_quick_request_passes_a_full_lane_of_long_ones(tiny_smolvlm, tiny):
    with (
        slow_server(tiny.int8, 1, tiny_smolvlm.env) as server,
        ExitStack() as stack,
    ):
        long = send_endless(server, WRITERS + 2, stack)
        (refused,) = select.select([own.sock for own in long], [], [], 60)[0]
        assert refused.recv(12) == b"HTTP/1.1 429"
        assert server.json("/caption", PHOTO)["caption"]
        assert not any(has_news(own.sock) for own in long if own.sock is not refused)


def test_auto_changes_lanes_when_it_hands_a_picture_on(tiny_smolvlm, tiny_vit):
    shutil.copy(tiny_vit.int8, "quick.cap")
    auto, env = f"auto:quick+{NAME}", tiny_smolvlm.env | {"CAPTION_MODELS": os.getcwd()}
    expected = Command(auto).record("-", "--effort", "high", input=PHOTO, env=env)
    with Server("-m", auto, env=env) as server:
        assert server.json("/caption?effort=high", PHOTO) == expected
    with slow_server(auto, 0, env) as server, ExitStack() as stack:
        long = send_endless(server, WRITERS + 1, stack)
        assert select.select([own.sock for own in long], [], [], 60)[0]
        server.json("/caption?effort=high", PHOTO, status=429)
        assert server.json("/caption?effort=low", PHOTO)["model"] != NAME


@pytest.mark.parametrize("threads", [1, 3])
def test_clients_that_share_the_language_model_get_what_they_would_alone(tiny_smolvlm, threads):
    def ask(index):
        body = {
            "model": NAME,
            "prompt": f"Why {index}?",
            "options": {"num_predict": 30 + 9 * index},
        }
        if index % 2:
            body["images"] = [encoded(CAT)]
        if index % 3 == 0:
            body["format"] = {"properties": {"why": {"type": "string", "maxLength": 20}}}
        return "".join(line["response"] for line in server.lines("/api/generate", body))

    def leave_early():
        body = {"model": NAME, "prompt": "Go on.", "options": {"num_predict": 3000}}
        with closing(server.send("/api/generate", body)) as connection:
            assert connection.getresponse().readline()

    with Server("-m", NAME, "-j", threads, env=tiny_smolvlm.env) as server:
        alone = [ask(index) for index in range(7)]
        assert len(set(alone)) == len(alone)
        with ThreadPoolExecutor(6) as clients:
            leavers = [clients.submit(leave_early) for _ in range(2)]
            assert list(clients.map(ask, range(7))) == alone
        for leaver in leavers:
            leaver.result()


def test_dripping_clients_make_way_for_others(tiny):
    with Server("-m", tiny.int8, "--api-key", "k") as server, ExitStack() as stack:
        clients = [stack.enter_context(server.connect()) for _ in range(260)]
        for client in clients[10:]:
            client.sendall(HEADERS)
        assert server.json("/health") == {"status": "ok"}
        assert server.json("/caption", PHOTO, headers={"Authorization": "Bearer k"})["caption"]
        assert clients[0].recv(1) == b"" and not has_news(clients[-1])


@pytest.mark.parametrize(
    "start", [HEADERS, b"GET /health HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999\r\n\r\n"]
)
def test_a_client_that_is_never_silent_still_meets_a_deadline(tiny, start):
    with Server("-m", tiny.int8, "--idle", 1) as server, server.connect() as client:
        client.sendall(start)
        for _ in range(40):
            if has_news(client, 0.2):
                return
            client.sendall(b"x")
        pytest.fail("it was never dropped")
