"""As much of the Hugging Face hub as its client needs for a download, on loopback."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT = "c0ffee00" * 5


@contextmanager
def hub_serving(folder):
    """Gives the client's environment, and a list of the files that it has downloaded."""
    downloaded, names = [], [path.name for path in folder.iterdir()]

    class Handler(BaseHTTPRequestHandler):
        def body(self):
            if "/resolve/" in self.path:
                return (folder / self.path.rsplit("/", 1)[1]).read_bytes()
            if "/tree/" in self.path:
                sizes = {name: (folder / name).stat().st_size for name in names}
                rows = [{"type": "file", "path": n, "size": sizes[n], "oid": n} for n in names]
                return json.dumps(rows).encode()
            siblings = [{"rfilename": name} for name in names]
            return json.dumps({"id": "model", "sha": COMMIT, "siblings": siblings}).encode()

        def do_HEAD(self):
            self.send_response(200)
            self.send_header("Content-Length", str(len(self.body())))
            self.send_header("ETag", hashlib.sha256(self.body()).hexdigest())
            self.send_header("X-Repo-Commit", COMMIT)
            self.end_headers()

        def do_GET(self):
            if "/resolve/" in self.path:
                downloaded.append(self.path.rsplit("/", 1)[1])
            self.do_HEAD()
            self.wfile.write(self.body())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield (
                {
                    "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
                    "HF_HUB_CACHE": str(folder.absolute().with_name("hub-cache")),
                    "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1",
                    "HF_HUB_OFFLINE": "0",
                    "no_proxy": "127.0.0.1",
                },
                downloaded,
            )
        finally:
            server.shutdown()
