"""A caption-serve of the test's own, on a free port of loopback."""

import base64
import http.client
import json
import re
import socket
import subprocess
from pathlib import Path

from tests.helpers import BUILD
from tests.systems import interrupt, start_interruptible

SERVE = BUILD / "caption-serve"


class Server:
    def __init__(self, *flags, env=None, program=SERVE):
        command = [program, "--port", 0, *flags]
        self.process = start_interruptible(command, stderr=subprocess.PIPE, text=True, env=env)
        line = self.process.stderr.readline()
        found = re.search(r"serving .* at http://[\d.]+:(\d+)/", line)
        assert found, line
        self.url, self.port = f"http://127.0.0.1:{found[1]}", int(found[1])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            interrupt(self.process)
        self.ended_cleanly()

    def ended_cleanly(self):
        assert (self.process.stderr.read(), self.process.wait()) == ("", 0)

    def send(self, path, body=None, headers=(), method=None):
        """Gives the connection, with its answer unread."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)
        body = json.dumps(body) if isinstance(body, dict) else body
        connection.request(method or ("GET" if body is None else "POST"), path, body, dict(headers))
        return connection

    def text(self, *request, status=200, **options):
        connection = self.send(*request, **options)
        response = connection.getresponse()
        text = response.read().decode()
        connection.close()
        assert response.status == status, text
        return text

    def json(self, *request, **options):
        return json.loads(self.text(*request, **options))

    def lines(self, *request, **options):
        return [json.loads(line) for line in self.text(*request, **options).splitlines()]

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=300)


def encoded(photo):
    return base64.b64encode(Path(photo).read_bytes()).decode()


def data_url(photo):
    return f"data:image/jpeg;base64,{encoded(photo)}"


def chat(url, text="Describe it.", **members):
    content = [{"type": "text", "text": text}, {"type": "image_url", "image_url": {"url": url}}]
    return {"messages": [{"role": "user", "content": content}], **members}


def said(completion):
    return completion["choices"][0]["message"]["content"]


def events(text):
    lines = [line.removeprefix("data: ") for line in text.splitlines() if line.startswith("data: ")]
    return [json.loads(line) for line in lines if line != "[DONE]"]


def message(role, text, *photos):
    """In OpenAI's shape."""
    parts = [{"type": "image_url", "image_url": {"url": data_url(photo)}} for photo in photos]
    return {"role": role, "content": [{"type": "text", "text": text}, *parts]}


def forcing(parameters):
    """The members of a request that force a call of the function "save"."""
    tools = [{"type": "function", "function": {"name": "save", "parameters": parameters}}]
    return {"tools": tools, "tool_choice": {"type": "function", "function": {"name": "save"}}}
