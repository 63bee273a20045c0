"""A JSON server on loopback, with paging, ETags and scripted failures. It records each request."""

import hashlib
import json
import threading
from collections import defaultdict, deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit


@dataclass
class Reply:
    """`body` is sent as JSON unless it is bytes. With `hang`, nothing is ever sent.

    With `acts`, the server first does what was asked, as if only its answer were lost.
    """

    status: int = 200
    body: Any = None
    headers: dict[str, str] = field(default_factory=dict)
    hang: bool = False
    acts: bool = False


@dataclass
class Seen:
    method: str
    path: str
    query: dict[str, str]
    headers: dict[str, str]
    body: Any


class Loopback:
    """A context manager. `headers` go on every reply; `page_size` caps the length of pages."""

    def __init__(self):
        self.requests = []
        self.headers = {}
        self.page_size = 100
        self.closed = threading.Event()
        self._resources = {}
        self._interruptions = defaultdict(deque)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()

    def serve(self, path, body, *, method="GET"):
        """Answer `path` (not quoted) with JSON. Lists are paged."""
        self._resources[method, path] = body

    def interrupt(self, path, reply, *, times=1):
        """Give `reply` to the next requests for `path`; None lets one through."""
        self._interruptions[path].extend([reply] * times)

    def answer(self, seen):
        self.requests.append(seen)
        waiting = self._interruptions[self.subject(seen)]
        if waiting and (reply := waiting.popleft()):
            if reply.acts:
                self.respond(seen)
            return reply
        return self.respond(seen)

    def subject(self, seen):
        """The name by which `interrupt` knows a request."""
        return seen.path

    def respond(self, seen):
        if (seen.method, seen.path) not in self._resources:
            return Reply(404, {"message": "Not Found"})
        reply = Reply(200, self._resources[seen.method, seen.path])
        if seen.method != "GET":
            return reply
        if isinstance(reply.body, list):
            reply = self._page(seen, reply.body)
        etag = f'"{hashlib.sha256(json.dumps(reply.body).encode()).hexdigest()}"'
        if seen.headers.get("if-none-match") == etag:
            reply = Reply(304, b"", reply.headers)
        reply.headers["ETag"] = etag
        return reply

    def _page(self, seen, items):
        size = min(int(seen.query.get("per_page", 30)), self.page_size)
        page = int(seen.query.get("page", 1))
        reply = Reply(200, items[(page - 1) * size : page * size])
        if page * size < len(items):
            query = urlencode({**seen.query, "page": page + 1})
            reply.headers["Link"] = f'<{self.url}{seen.path}?{query}>; rel="next"'
        return reply


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        stand_in, target = self.server.stand_in, urlsplit(self.path)
        length = int(self.headers.get("Content-Length", 0))
        content = self.rfile.read(length)
        if len(content) < length:
            # The sender was killed halfway through its request.
            return
        is_form = self.headers.get("Content-Type") == "application/x-www-form-urlencoded"
        parse = (lambda form: dict(parse_qsl(form.decode()))) if is_form else json.loads
        reply = stand_in.answer(
            Seen(
                self.command,
                unquote(target.path),
                dict(parse_qsl(target.query)),
                {name.lower(): value for name, value in self.headers.items()},
                parse(content) if content else None,
            )
        )
        if reply.hang:
            stand_in.closed.wait()
            return
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response_only(reply.status)
        headers = {"Content-Type": "application/json", "Content-Length": str(len(body))}
        headers["Date"] = self.date_time_string()
        for name, value in {**headers, **stand_in.headers, **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_PATCH = do_DELETE = do_GET

    def log_message(self, *_):
        pass
