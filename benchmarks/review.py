"""Webhooks at a steady rate, and whether any that was acknowledged is lost to a kill."""

import hmac
import json
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, cycle
from tempfile import TemporaryDirectory
from threading import Thread

from benchmarks import corpus
from benchmarks.bench import ROOT, Bench, Table
from benchmarks.servers import HOST, comity
from comity.loadtest.generator import Generator
from comity.loadtest.scenario import OK, Request
from comity.loadtest.summary import percentile

_RATE = 50
_BURST = 50
_PATIENCE_S = 120


def measure(bench: Bench) -> Table:
    """The steady deliveries end with a burst, so that the kill finds work in progress."""
    yield "Database", "Acknowledged", "p50", "p99", "Backlog", "Backlog at the kill", "Lost"
    with TemporaryDirectory() as folder:
        yield "SQLite", *_deliver_and_kill(bench, f"{folder}/review.db")
    if bench.postgresql:
        yield "PostgreSQL", *_deliver_and_kill(bench, bench.postgresql)


def _deliver_and_kill(bench: Bench, database: str) -> tuple[object, ...]:
    secret, texts = secrets.token_hex(), cycle(corpus.comments("toxicr", bench.data))
    deliveries = (_delivery(number, next(texts), secret) for number in count(1))
    with _callback() as (url, called_back):
        settings = {"COMITY_DATABASE": database, "COMITY_GITHUB_WEBHOOK_SECRET": secret}
        settings |= {"COMITY_WEBHOOK_CALLBACK_URL": url, "COMITY_WEBHOOK_CALLBACK_SECRET": secret}
        with comity(ROOT, **settings) as service:
            seconds = 2 * bench.seconds * bench.rounds
            steady = Generator(service.target, deliveries).open_loop(_RATE, seconds)
            stored = sum(sample.outcome == OK for sample in steady)
            behind = stored - len(called_back)
            service.rate([next(deliveries) for _ in range(_BURST)], _BURST)
            for process in service.family():
                process.kill()
        at_the_kill = stored + _BURST - len(called_back)
        with comity(ROOT, **settings):
            deadline = time.monotonic() + _PATIENCE_S
            while len(called_back) < stored + _BURST and time.monotonic() < deadline:
                time.sleep(0.1)
    ms = sorted(1000 * sample.latency_s for sample in steady)
    latencies = (f"{percentile(ms, rank):,.0f} ms" for rank in (50, 99))
    lost = stored + _BURST - len(called_back)
    return f"{stored} of {len(steady)}", *latencies, behind, at_the_kill, lost


def _delivery(number: int, text: str, secret: str) -> Request:
    """GitHub's signed delivery of a new comment."""
    comment = {"id": number, "body": text, "user": {"login": f"writer-{number % 100}"}}
    thread = {"repository": {"full_name": "acme/rocket"}, "issue": {"id": number, "number": number}}
    body = json.dumps({"action": "created", **thread, "comment": comment}).encode()
    signature = hmac.new(secret.encode(), body, "sha256").hexdigest()
    headers = f"X-GitHub-Event: issue_comment\r\nX-Hub-Signature-256: sha256={signature}\r\n"
    return Request("/webhooks/github", body, header_lines=headers)


@contextmanager
def _callback() -> Iterator[tuple[str, set[str]]]:
    """The URL of a receiver of verdicts, and the ids of those that it has been sent."""
    received: set[str] = set()

    class Receiver(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self) -> None:
            received.add(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["id"])
            self.send_response_only(204)
            self.end_headers()

    class Listener(ThreadingHTTPServer):
        request_queue_size = 128

        def handle_error(self, *_: object) -> None:
            """The kill cuts connections short."""

    with Listener((HOST, 0), Receiver) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://{HOST}:{server.server_port}/", received
        server.shutdown()
