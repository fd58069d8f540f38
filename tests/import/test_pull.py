"""--pull, against a hub of our own on loopback."""

import hashlib
import json
import re
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.helpers import CAT, PROGRAM, run
from tests.systems import environment, file_size_limit, needs_limits
from tests.tiny.siglip import REPOSITORY, REVISION, WEIGHTS

MODEL, PART = Path("caption/models/tiny.cap"), Path("caption/pulling/tiny.download")
ROUTE = f"/{REPOSITORY}/resolve/{REVISION}/{WEIGHTS}"
THIRD = 200_000


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        hub.requests.append((self.path, self.headers))
        hub.times.append(time.time())
        answer = hub.first_answers.pop(0) if hub.first_answers else None
        if answer:
            return self.wfile.write(answer)
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if hub.takes_ranges else 0
        self.send_response(hub.status or (206 if start else 200))
        if hub.status:
            self.send_header("Location", hub.location)
            return self.end_headers()
        size = len(hub.body)
        self.send_header("Content-Length", str(size - start))
        if start:
            self.send_header("Content-Range", f"bytes {start}-{size - 1}/{size}")
        self.end_headers()
        self.wfile.write(hub.body[start:][: hub.piece])
        hub.may_go_on.wait(60)
        if not hub.breaks:
            self.wfile.write(hub.body[start:][hub.piece :])

    def log_message(self, *_):
        pass


@contextmanager
def serving(body, host="127.0.0.1", tls=None):
    with ThreadingHTTPServer((host, 0), Handler) as hub:
        hub.socket = tls.wrap_socket(hub.socket, server_side=True) if tls else hub.socket
        hub.url = f"{'https' if tls else 'http'}://{host}:{hub.server_port}"
        hub.body, hub.requests = body, []
        hub.status, hub.location, hub.takes_ranges, hub.breaks = 0, "", True, False
        hub.first_answers, hub.times, hub.piece = [], [], THIRD
        hub.may_go_on, hub.handle_error = threading.Event(), lambda *_: None
        hub.may_go_on.set()
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        yield hub
        hub.may_go_on.set()
        hub.shutdown()


@pytest.fixture
def hub(tiny_siglip):
    with serving((tiny_siglip.published / WEIGHTS).read_bytes()) as server:
        yield server


@pytest.fixture
def env(hub, tiny_siglip, tmp_path):
    places = {"CAPTION_MODELS": str(tiny_siglip.kits), "XDG_CACHE_HOME": str(tmp_path)}
    return environment({**places, "HF_ENDPOINT": f"{hub.url}/"})


@pytest.fixture
def pull(env, tiny_siglip):
    def pull(*flags, status=0, preexec_fn=None, **more):
        command = (PROGRAM, "--pull", "tiny", *flags)
        done = run(*command, env=env | more, status=status, preexec_fn=preexec_fn)
        assert done.stdout == ""
        if status == 0:
            assert MODEL.read_bytes() == tiny_siglip.model.read_bytes() and stored() == [MODEL]
        return done.stderr

    return pull


def answer(status, *headers, body="Sorry."):
    return "\r\n".join([f"HTTP/1.0 {status} Whatever", *headers, "", body]).encode()


def stored():
    return [path for path in Path("caption").rglob("*") if path.is_file() and path.stat().st_size]


def started_and_stalled(hub, env):
    hub.may_go_on.clear()
    process = subprocess.Popen([PROGRAM, "-q", "--pull", "tiny"], env=env)
    for _ in range(3000):
        if PART.exists() and PART.stat().st_size == THIRD:
            return process
        time.sleep(0.01)
    process.kill()
    raise AssertionError("the download did not start")


def test_a_pull_shows_progress_installs_and_is_not_repeated(hub, env, pull):
    assert "caption --pull tiny" in run(PROGRAM, "-m", "tiny", CAT, env=env, status=2).stderr
    shown = pull()
    assert (
        f"{len(hub.body) / 1e6:.0f} MB from {REPOSITORY} (Apache-2.0)" in shown and "100%" in shown
    )
    assert pull("-q") == "" and [path for path, _ in hub.requests] == [ROUTE]
    assert json.loads(run(PROGRAM, "-m", "tiny", CAT, "--json", env=env).stdout)[0]["words"]


def test_the_list_has_size_and_licence_and_nothing_but_a_pull_asks_the_hub(hub, env, pull):
    def listed():
        models = json.loads(run(PROGRAM, "--list-models", "--json", env=env).stdout)
        (own,) = (model for model in models if model["name"] == "tiny")
        return own["kind"], own["bytes"], own["licence"]

    assert listed() == ("pullable", len(hub.body), "Apache-2.0")
    line = f"tiny\tpullable\t{len(hub.body) / 1e6:.0f} MB\t--pull from {REPOSITORY}, Apache-2.0"
    assert line in run(PROGRAM, "--list-models", env=env).stdout
    run(PROGRAM, CAT, env=env)
    assert hub.requests == []
    pull()
    assert listed() == ("captioner", MODEL.stat().st_size, "Apache-2.0")


def test_a_killed_pull_leaves_no_model_and_resumes(hub, env, pull):
    process = started_and_stalled(hub, env)
    process.kill()
    process.wait()
    assert stored() == [PART]
    hub.may_go_on.set()
    pull()
    assert hub.requests[-1][1]["Range"] == f"bytes={THIRD}-"


def test_two_pulls_at_once_download_once(hub, env, pull):
    first = started_and_stalled(hub, env)
    with subprocess.Popen([PROGRAM, "--pull", "tiny"], env=env, stderr=subprocess.PIPE) as second:
        assert b"waiting for another pull" in second.stderr.readline()
        hub.may_go_on.set()
        assert (first.wait(), second.wait()) == (0, 0)
    pull()
    assert len(hub.requests) == 1


def test_a_connection_that_keeps_breaking_is_taken_up_again(hub, pull):
    hub.breaks, hub.piece = True, 10_000
    pull()
    assert len(hub.requests) == -(-len(hub.body) // hub.piece) > 40


def test_a_busy_hub_is_asked_again_for_as_long_as_data_comes_between(hub, pull):
    busy = [answer(status, "Retry-After: 0") for status in (408, 429, 500, 502, 503)]
    hub.breaks, hub.first_answers = True, [*busy, None, *busy]
    pull()
    assert hub.first_answers == []


def test_a_hub_that_stays_busy_is_given_up_and_the_part_kept(hub, pull):
    hub.breaks, hub.first_answers = True, [None] + [answer(503, "Retry-After: 0")] * 9
    assert "HTTP 503" in pull(status=1) and len(hub.requests) == 7
    assert PART.read_bytes() == hub.body[:THIRD]


@pytest.mark.parametrize(
    ("refusal", "seconds"),
    [
        (answer(503), 1),
        (answer(200, "Transfer-Encoding: chunked", body=""), 1),
        (answer(429, "retry-after: 2"), 2),
        (answer(429, 'RateLimit: "resolvers";r=0;t=2'), 2),
    ],
)
def test_the_wait_is_as_long_as_was_asked_for(hub, pull, refusal, seconds):
    hub.first_answers = [refusal]
    pull()
    assert hub.times[1] - hub.times[0] >= seconds


def test_a_wait_of_hours_is_named_and_not_sat_out(hub, pull):
    date = formatdate(time.time() + 7200, usegmt=True)
    for value in ("7200", date):
        hub.first_answers = [answer(429, f"Retry-After: {value}")]
        assert re.search("HTTP 429, and asks to wait 1[12][0-9] minutes", pull(status=1))


@pytest.mark.parametrize("held", [0, 3, THIRD])
@pytest.mark.parametrize(
    ("headers", "cause"),
    [
        (["Content-Type: text/html", "Content-Length: 6"], "login"),
        (["Content-Type: text/html; charset=utf-8"], "login"),
        (["Content-Type: text/plain", "Content-Length: 6"], "offers 6 bytes"),
    ],
)
def test_a_login_page_leaves_the_part_as_it_was(hub, pull, held, headers, cause):
    PART.parent.mkdir(parents=True)
    PART.write_bytes(hub.body[:held])
    hub.first_answers = [answer(302, "Location: /login"), answer(200, *headers)]
    assert cause in pull(status=1)
    assert [path.read_bytes() for path in stored()] == ([hub.body[:held]] if held else [])


def test_a_server_that_can_only_start_over_is_asked_once(hub, pull):
    hub.takes_ranges = False
    PART.parent.mkdir(parents=True)
    PART.write_bytes(hub.body[: THIRD + 1])
    pull()
    assert len(hub.requests) == 1


def test_an_absent_hub_is_not_waited_for(pull):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        endpoint = f"http://me:secret@127.0.0.1:{deaf.getsockname()[1]}"
        shown = pull(status=1, HF_ENDPOINT=endpoint)
    assert "cannot download" in shown and "secret" not in shown and "again" not in shown


@pytest.mark.parametrize(
    ("cache", "setting"),
    [("huggingface/hub", {}), ("a/hub", {"HF_HOME": "a"}), ("b", {"HF_HUB_CACHE": "b"})],
)
@pytest.mark.parametrize("by_checksum", [False, True])
def test_a_sound_copy_in_the_clients_cache_is_used(hub, pull, cache, setting, by_checksum):
    name = f"snapshots/{REVISION}/{WEIGHTS}"
    if by_checksum:
        name = f"blobs/{hashlib.sha256(hub.body).hexdigest()}"
    copy = Path(cache, "models--" + REPOSITORY.replace("/", "--"), name)
    copy.parent.mkdir(parents=True)
    for body, requests in [(hub.body, 0), (hub.body[::-1], 1)]:
        copy.write_bytes(body)
        pull(**setting, HF_HUB_OFFLINE=str(1 - requests))
        assert len(hub.requests) == requests and copy.read_bytes() == body
        shutil.rmtree("caption")


@pytest.mark.parametrize("takes_ranges", [True, False])
@pytest.mark.parametrize("size", [1000, 10**7])
def test_a_damaged_part_is_downloaded_again(hub, pull, takes_ranges, size):
    hub.takes_ranges = takes_ranges
    PART.parent.mkdir(parents=True)
    PART.write_bytes(b"x" * size)
    pull()


def test_a_damaged_model_is_pulled_again(pull):
    pull()
    MODEL.write_bytes(MODEL.read_bytes()[:-1] + b"?")
    pull()


def test_other_bytes_than_the_pinned_ones_are_refused(hub, pull):
    good = hub.body
    hub.body = good[:-1] + bytes([good[-1] ^ 1])
    assert "SHA-256" in pull(status=1) and stored() == []
    Path(WEIGHTS).write_bytes(hub.body)
    assert "SHA-256 differs" in pull("--from", ".", status=1) and stored() == []
    hub.body = good + b"more"
    assert "more than" in pull(status=1) and not MODEL.exists()


@needs_limits
@pytest.mark.parametrize("from_folder", [False, True])
def test_a_full_disk_leaves_nothing(tiny_siglip, pull, from_folder):
    limit = file_size_limit(50_000)
    flags = ("--from", tiny_siglip.published) if from_folder else ()
    assert "too large" in pull(*flags, status=1, preexec_fn=limit) and stored() == []
    pull(*flags)


def test_a_folder_needs_no_hub_and_any_kernels_give_the_same_bytes(hub, tiny_siglip, pull):
    assert "No such file" in pull("--from", "nowhere", status=1)
    pull("--from", tiny_siglip.published, CAPTION_KERNELS="portable")
    assert hub.requests == []


def test_the_token_goes_to_the_hub_and_not_where_it_redirects(hub, pull):
    with serving(hub.body, "127.0.0.2") as store:
        hub.status, hub.location = 302, f"{store.url}/blob"
        pull(HF_TOKEN=" hf_secret\n")
    assert hub.requests[0][1]["Authorization"] == "Bearer hf_secret"
    assert "Authorization" not in store.requests[0][1]


def test_the_stored_token_is_read_as_the_hubs_client_reads_it(hub, pull):
    Path("huggingface").mkdir()
    Path("huggingface/token").write_text("hf_stored\r\n")
    for setting in ({}, {"HF_TOKEN": "hf_given"}, {"HF_HUB_DISABLE_IMPLICIT_TOKEN": "yes"}):
        pull(**setting)
        shutil.rmtree("caption")
    sent = [headers["Authorization"] for _, headers in hub.requests]
    assert sent == ["Bearer hf_stored", "Bearer hf_given", None]


@pytest.mark.parametrize("variable", ["http_proxy", "HTTP_PROXY", "ALL_PROXY"])
def test_a_proxy_is_used_unless_the_host_is_exempt(hub, pull, variable):
    with serving(hub.body) as proxy:
        pull(**{variable: proxy.url})
        shutil.rmtree("caption")
        pull(**{variable: proxy.url}, NO_PROXY="127.0.0.1")
    assert [path for path, _ in proxy.requests] == [hub.url + ROUTE] and len(hub.requests) == 1


def test_refusals_name_their_cause(hub, env, pull):
    assert "HF_HUB_OFFLINE" in pull(status=1, HF_HUB_OFFLINE="1") and hub.requests == []
    hub.status = 403
    assert "HTTP 403" in pull(status=1) and stored() == []
    for name in ("nothing", "../kits/tiny"):
        assert "--list-models" in run(PROGRAM, "--pull", name, env=env, status=2).stderr
    assert "needs --pull" in run(PROGRAM, "--from", ".", CAT, env=env, status=2).stderr
