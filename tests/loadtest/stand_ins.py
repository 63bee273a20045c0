"""Servers whose delay and answer a test chooses, and that count what reaches them."""

import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import grpc

# The ways in which an HTTP response tells where its body ends.
FRAMINGS = {
    "length": lambda content: ("Content-Length", str(len(content))),
    "chunked": lambda _: ("Transfer-Encoding", "chunked"),
    "close": lambda _: ("Connection", "close"),
}


@dataclass
class StandIn:
    """The first request, which is the load test's trial, is answered at once.

    The others get no answer until `hold_for` of them are waiting together.
    """

    hold_for: int = 0
    delay_s: float = 0.0
    statuses: tuple = (200,)
    contents: tuple = (b'{"results": []}',)
    framing: str = "length"
    url: str = ""
    port: int = 0
    bodies: list = field(default_factory=list)
    paths: set = field(default_factory=set)
    keys: set = field(default_factory=set)
    most_at_once: int = 0
    _at_once: int = 0
    _gathered: threading.Event = field(default_factory=threading.Event)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def answer(self, body, key):
        with self._lock:
            number = len(self.bodies)
            self.bodies.append(body)
            self.keys.add(key)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
            if number >= self.hold_for:
                self._gathered.set()
        if number:
            self._gathered.wait(60)
            time.sleep(self.delay_s)
        with self._lock:
            self._at_once -= 1
        return self.statuses[number % len(self.statuses)], self.contents[
            number % len(self.contents)
        ]


@contextmanager
def http_stand_in(certificate=None, **behaviour):
    stand_in = StandIn(**behaviour)

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            stand_in.paths.add(self.path)
            status, content = stand_in.answer(body, self.headers["Authorization"])
            with suppress(OSError):
                if stand_in.framing != "not HTTP":
                    self.send_response(status)
                    self.send_header("Location", "/elsewhere")
                    self.send_header(*FRAMINGS[stand_in.framing](content))
                    self.end_headers()
                if stand_in.framing == "chunked":
                    content = b"%x\r\n%s\r\n0\r\n\r\n" % (len(content), content)
                self.wfile.write(content)

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 256

        def handle_error(self, *_):
            pass

    with Server(("127.0.0.1", 0), Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        stand_in.port = server.server_port
        stand_in.url = f"http{'s' if certificate else ''}://127.0.0.1:{stand_in.port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield stand_in
        finally:
            server.shutdown()


@contextmanager
def grpc_stand_in(certificate=None, **behaviour):
    stand_in = StandIn(**behaviour)

    def call(body, context):
        status, _ = stand_in.answer(body, dict(context.invocation_metadata()).get("authorization"))
        if status != 200:
            context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "the queue is full")
        return b""

    methods = {"Analyze": grpc.unary_unary_rpc_method_handler(call)}
    handlers = [grpc.method_handlers_generic_handler("comity.v1.Comity", methods)]
    server = grpc.server(ThreadPoolExecutor(64), handlers)
    if certificate:
        chain, key = (path.read_bytes() for path in certificate)
        port = server.add_secure_port("127.0.0.1:0", grpc.ssl_server_credentials([(key, chain)]))
    else:
        port = server.add_insecure_port("127.0.0.1:0")
    stand_in.url = f"grpc{'s' if certificate else ''}://127.0.0.1:{port}"
    server.start()
    try:
        yield stand_in
    finally:
        server.stop(0).wait()
