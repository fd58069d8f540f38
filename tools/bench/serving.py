"""Loads caption-serve from many clients on loopback, some bad, and compares a folder run."""

import argparse
import base64
import http.client
import json
import re
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tools.bench.engine import run_engine
from tools.bench.timing import write_photos

CHAT = "/v1/chat/completions"
FAULTS = ("broken JSON", "cut photo", "left while sending", "left while waiting")


@dataclass
class Photo:
    caption: str
    requests: list[tuple[str, bytes]]  # a path and a body, for each protocol


def prepare(path: Path, caption: str) -> Photo:
    text = base64.b64encode(path.read_bytes()).decode()
    part = {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{text}"}}
    chat = {"messages": [{"role": "user", "content": [part]}]}
    generate = {"images": [text], "stream": False}
    bodies = [(CHAT, json.dumps(chat).encode()), ("/api/generate", json.dumps(generate).encode())]
    return Photo(caption, [("/caption", path.read_bytes()), *bodies])


def ask_well(connection: http.client.HTTPConnection, photo: Photo, protocol: int) -> str:
    connection.request("POST", *photo.requests[protocol])
    reply = json.load(connection.getresponse())
    if "choices" in reply:
        reply = reply["choices"][0]["message"]
    caption = reply.get("caption") or reply.get("response") or reply.get("content")
    return "right" if caption == photo.caption else f"WRONG: {reply}"


def ask_badly(connection: http.client.HTTPConnection, photo: Photo, fault: str) -> str:
    path, body = photo.requests[fault == "broken JSON"]
    if fault in ("broken JSON", "cut photo"):
        connection.request("POST", path, body[:500])
        return f"{fault}: {connection.getresponse().status}"
    sent = body[:500] if fault == "left while sending" else body
    connection.request("POST", path, sent, {"Content-Length": str(len(body))})
    return fault


def megabytes(process: int) -> int:
    found = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    assert found
    return round(int(found[1]) * 1024 / 1e6)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.bench.serving", description=__doc__)
    add = parser.add_argument
    add("--build", type=Path, default=Path("build"))
    add("--model", default="dinov2-transformer")
    add("--clients", type=int, default=16)
    add("--requests", type=int, default=2000)
    arguments = parser.parse_args()
    folder, flags = arguments.build / "bench/served", ["-m", arguments.model]
    paths = write_photos(sorted(Path("samples").glob("*.jpg")), arguments.requests // 5, folder)

    def run_folder() -> tuple[list[str], float]:
        start = time.perf_counter()
        records = run_engine(arguments.build / "caption", paths, flags)
        return [record["caption"] for record in records], time.perf_counter() - start

    captions, before = run_folder()
    photos = list(map(prepare, paths, captions))
    command = [str(arguments.build / "caption-serve"), *flags, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        assert server.stderr
        port, memory = int(server.stderr.readline().rsplit(":")[-1].strip("/\n")), []

        def ask(index: int) -> str:
            connection = http.client.HTTPConnection("127.0.0.1", port)
            photo = photos[index % len(photos)]
            if index % (arguments.requests // 10) == 50:
                memory.append(megabytes(server.pid))
            try:
                if index % 10 == 9:
                    return ask_badly(connection, photo, FAULTS[index // 10 % len(FAULTS)])
                return ask_well(connection, photo, index % 3)
            finally:
                connection.close()

        try:
            start = time.perf_counter()
            with ThreadPoolExecutor(arguments.clients) as clients:
                outcomes = Counter(clients.map(ask, range(arguments.requests)))
            served = outcomes["right"] / (time.perf_counter() - start)
        finally:
            server.terminate()
    plain = 2 * len(paths) / (before + run_folder()[1])
    print(json.dumps(outcomes, indent=1))
    print(f"Memory, MB, at each tenth of the run: {memory}")
    print(f"{served:.1f} captions a second, {served / plain:.0%} of a folder run's {plain:.1f}")


if __name__ == "__main__":
    main()
