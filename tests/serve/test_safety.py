import shutil
import socket
import subprocess
import sys
import time

import pytest

from tests.helpers import CAT, DEFAULT, ROOT, run
from tests.serve.serving import SERVE, Server, chat
from tests.systems import interrupt

PHOTO = CAT.read_bytes()
# Work that outlasts, many times over, the few requests that a test sends meanwhile.
SLOW = "/caption?beam=32&min-words=100&max-words=100"


@pytest.fixture
def server(tiny):
    with Server("-m", tiny.int8, "--max-body", 1, "--allow-host", "photos.test") as server:
        yield server


def slow_server(*flags):
    return Server("-m", DEFAULT, "-j1", *flags, env={"CAPTION_KERNELS": "portable"})


def has_room(server):
    """An empty body is refused in any case, but for a full queue first."""
    connection = server.send("/caption", b"")
    status = connection.getresponse().status
    connection.close()
    return {400: True, 429: False}[status]


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("it never came about")


def test_foreign_hosts_and_origins_are_refused(server):
    for host in ("localhost:1", "photos.test", "[::1]:80"):
        server.json("/v1/models", headers={"Host": host, "Origin": f"http://{host}"})
    for host in ("other.test", "localhost.other.test", "192.0.2.1", "captioner"):
        server.text("/", headers={"Host": host}, status=403)
    for origin in ("http://other.test", "null", "http://127.0.0.1:1"):
        server.json("/caption", PHOTO, headers={"Origin": origin}, status=403)


def test_a_page_of_an_allowed_origin_may_call_and_read(tiny):
    def answer(origin, method, **headers):
        body = PHOTO if method == "POST" else None
        connection = server.send("/caption", body, {"Origin": origin, **headers}, method)
        response = connection.getresponse()
        connection.close()
        allowed = [
            response.getheader(f"Access-Control-Allow-{own}") for own in ("Origin", "Headers")
        ]
        return response.status, *allowed

    site, asking = "http://app.test:3000", {"Access-Control-Request-Headers": "authorization"}
    with Server("-m", tiny.int8, "--api-key", "k", "--allow-origin", f"{site}/") as server:
        assert answer(site, "OPTIONS", **asking) == (204, site, "authorization")
        assert answer(site, "POST", Authorization="Bearer k") == (200, site, None)
        assert answer(site, "POST") == (401, site, None)
        for other in ("http://app.test", "http://app.test:30001", "https://app.test:3000", "null"):
            assert answer(other, "OPTIONS", **asking) == (403, None, None)
            assert answer(other, "POST", Authorization="Bearer k") == (403, None, None)


def test_no_url_is_fetched_and_no_path_opened(server, tiny):
    with socket.create_server(("127.0.0.1", 0)) as own:
        own.setblocking(False)
        for url in (f"http://127.0.0.1:{own.getsockname()[1]}/a.jpg", CAT.as_uri(), str(CAT)):
            error = server.json("/v1/chat/completions", chat(url), status=400)["error"]
            assert "no URL is fetched" in error["message"]
        with pytest.raises(BlockingIOError):
            own.accept()
    server.json(f"/caption?model={tiny.int8}", PHOTO, status=404)


def test_a_key_guards_all_but_health_and_the_page(tiny):
    with Server("-m", tiny.int8, env={"CAPTION_API_KEY": "sesame"}) as server:
        for headers in ({}, {"Authorization": "Bearer sesam"}, {"Authorization": "Bearer sesamE"}):
            server.json("/caption", PHOTO, headers=headers, status=401)
            server.json("/api/tags", headers=headers, status=401)
        assert server.json("/caption", PHOTO, headers={"Authorization": "Bearer sesame"})["words"]
        assert server.json("/health") and "<html" in server.text("/")


def require_namespace():
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rn", "true"]).returncode:
        pytest.skip("needs Linux's network namespaces, in which no other machine can be reached")


def test_beyond_loopback_a_containers_name_is_admitted(tiny):
    require_namespace()
    if not shutil.which("ip"):
        pytest.skip("needs iproute2, to bring up the namespace's loopback")
    script = f"""
from tests.serve.serving import Server
with Server("-m", {str(tiny.int8)!r}, "--host", "0.0.0.0", "--api-key", "k") as server:
    server.json("/health", headers={{"Host": "captioner:8080"}})
    server.json("/health", headers={{"Host": "other.test:8080"}}, status=403)
"""
    inside = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, "-c", script]
    run("unshare", "-rn", *inside, cwd=ROOT)


def test_listening_beyond_loopback_warns_unless_there_is_a_key(tiny):
    require_namespace()
    for flags, first_line in (([], "set --api-key"), (["--api-key", "k"], "serving")):
        command = ["unshare", "-rn", SERVE, "-m", tiny.int8, "--host", "0.0.0.0", *flags]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            line = process.stderr.readline()
            process.terminate()
        assert first_line in line


def test_a_large_body_is_refused_before_it_is_sent(server):
    with server.connect() as client:
        client.sendall(
            b"POST /caption HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1000001\r\n\r\n"
        )
        assert client.recv(12) == b"HTTP/1.1 413"
    server.json("/caption", bytes(3_000_000), status=413)
    server.json("/caption", iter([bytes(600_000)] * 2), status=413)  # in chunks


def test_a_silent_client_is_dropped(tiny):
    with Server("-m", tiny.int8, "--idle", 1) as server, server.connect() as client:
        client.sendall(b"POST /caption HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n.")
        assert client.recv(1) == b""


def occupy(server):
    """Gives two connections: one is being worked on, and the other fills a queue of one."""
    connections = [server.send(SLOW, PHOTO) for _ in range(2)]
    wait_until(lambda: not has_room(server))
    return connections


def status_of(connection):
    response = connection.getresponse()
    response.read()
    connection.close()
    return response.status


@pytest.mark.plain_build
def test_leaving_frees_a_place_in_a_full_queue():
    with slow_server("--queue", 1) as server:
        running = server.send(SLOW, PHOTO)
        time.sleep(0.3)
        waiting = server.send(SLOW, PHOTO)
        wait_until(lambda: not has_room(server))
        waiting.close()
        wait_until(lambda: has_room(server))
        running.sock.setblocking(False)
        with pytest.raises(BlockingIOError):  # so the place was not freed by its finishing
            running.sock.recv(1)
        running.close()


@pytest.mark.plain_build
def test_sigterm_finishes_what_is_running_and_turns_away_what_waits():
    with slow_server("--queue", 1) as server:
        connections = occupy(server)
        interrupt(server.process)
        assert sorted(map(status_of, connections)) == [200, 503]
        server.ended_cleanly()


@pytest.mark.plain_build
def test_too_long_a_wait_is_given_up():
    with slow_server("--queue", 9, "--wait", 1) as server:
        assert {status_of(c) for c in [server.send(SLOW, PHOTO) for _ in range(9)]} == {200, 503}


def test_clients_that_leave_at_any_point_do_no_harm(tiny_smolvlm):
    with Server("-m", tiny_smolvlm.model) as server:
        expected = server.json("/caption", PHOTO)
        for turn in range(24):
            connection = server.send("/caption?style=long&stream=1", PHOTO)
            time.sleep(turn % 6 * 0.005)
            connection.close()
        assert server.json("/caption", PHOTO) == expected


def test_what_keeps_it_from_starting_is_named(server, tiny):
    assert "in use" in run(SERVE, "-m", tiny.int8, "--port", server.port, status=1).stderr
    assert "cannot caption" in run(SERVE, "-m", "en-de", status=2).stderr
