"""A loopback server that answers in the service's shapes, and fails when a test tells it to."""

import json
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

HANG_UP = "hang up"
SILENCE = "silence"


class Reply(NamedTuple):
    status: int
    body: Any
    retry_after: str = ""


class Seen(NamedTuple):
    path: str
    authorization: str | None
    size: int
    body: Any


def refusal(status, code, message="no", retry_after=""):
    return Reply(status, {"error": {"code": code, "message": message}}, retry_after)


class StandIn(ThreadingHTTPServer):
    """Each result is `{"sent": item}`. `script` holds the next replies; None is a usual one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = deque()
        self.requests = []
        self.closed = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closed.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers["content-length"]))
        body = json.loads(raw)
        self.server.requests.append(Seen(self.path, self.headers["authorization"], len(raw), body))
        reply = self.server.script.popleft() if self.server.script else None
        if reply == SILENCE:
            self.server.closed.wait()
        if reply in (SILENCE, HANG_UP):
            return
        items = body.get("texts") or body.get("accounts") or body.get("threads") or []
        usual = {"results": [{"sent": item} for item in items], "models": {"tone": "1"}}
        status, content, retry_after = reply or Reply(200, usual)
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        self.send_header("content-length", len(content))
        if retry_after:
            self.send_header("retry-after", retry_after)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
