"""An HTTP load generator light enough to share its cores with the service.

It writes requests that were encoded beforehand to bare sockets, and reads no more of an answer
than its status and length. It runs on callbacks, since a task for each request would double its
cost. Locust would take a noticeable share of a small machine.
"""

import asyncio
import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from time import perf_counter
from typing import Any

import uvloop

from comity.loadtest.scenario import CONNECTION_FAILED, MAX_IN_FLIGHT, NOT_SENT, OK, TIMEOUT, Sample

HOST = "127.0.0.1"
_TIMEOUT_S = 60
_TIMER_RESOLUTION_S = 0.001
_SENDS_BETWEEN_READS = 64
_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)")


def post(path: str, body: Any) -> bytes:
    """A whole HTTP request."""
    content = json.dumps(body).encode()
    head = f"POST {path} HTTP/1.1\r\nHost: {HOST}\r\nContent-Type: application/json\r\n"
    return f"{head}Content-Length: {len(content)}\r\n\r\n".encode() + content


class _Connection(asyncio.Protocol):
    """Carries one request at a time, which was `due` and `sent` at these moments."""

    due = sent = 0.0

    def __init__(self, on_outcome: Callable[["_Connection", str], None]) -> None:
        self.open = True
        self._on_outcome = on_outcome
        self._received = bytearray()
        self._transport: Any = None

    def ask(self, request: bytes, due: float) -> None:
        self.due, self.sent, self._request = due, perf_counter(), request
        self._received.clear()
        if self._transport:
            self._transport.write(request)

    def connection_made(self, transport: Any) -> None:
        self._transport = transport
        transport.write(self._request)

    def data_received(self, data: bytes) -> None:
        self._received += data
        if (end := self._received.find(b"\r\n\r\n")) < 0:
            return
        head = self._received[:end].lower()
        if length := _LENGTH.search(head):
            complete = len(self._received) >= end + 4 + int(length[1])
        else:
            complete = self._received.endswith(b"\r\n0\r\n\r\n")
        if complete:
            status = head[9:12].decode()
            if b"\r\nconnection: close" in head:
                self.close()
            self._on_outcome(self, OK if status == "200" else status)

    def connection_lost(self, exc: Exception | None) -> None:
        self.open = False
        self._on_outcome(self, CONNECTION_FAILED)

    def close(self) -> None:
        self.open = False
        if self._transport:
            self._transport.abort()


class _Client:
    """Keeps connections alive, and opens another when none is idle."""

    def __init__(self, port: int, after_each: Callable[[], None] = lambda: None) -> None:
        self._port, self._after_each = port, after_each
        self._idle: list[_Connection] = []
        self._busy: dict[_Connection, asyncio.Task[None] | None] = {}
        self._all_answered = asyncio.Event()
        self._samples: list[Sample] = []
        self.start = perf_counter()

    def send(self, request: bytes, due: float) -> None:
        if len(self._busy) >= MAX_IN_FLIGHT:
            self._record(due, perf_counter(), NOT_SENT)
            return
        while self._idle:
            if (connection := self._idle.pop()).open:
                self._busy[connection] = None
                break
        else:
            connection = _Connection(self._settle)
            self._busy[connection] = asyncio.create_task(self._connect(connection))
        connection.ask(request, due)

    async def finish(self) -> list[Sample]:
        """Wait for every answer, but not for ever."""
        while self._busy:
            self._all_answered.clear()
            try:
                await asyncio.wait_for(self._all_answered.wait(), 1)
            except TimeoutError:
                self._give_up(perf_counter() - _TIMEOUT_S)
        for connection in self._idle:
            connection.close()
        await asyncio.sleep(0)
        return self._samples

    async def _connect(self, connection: _Connection) -> None:
        try:
            await asyncio.get_running_loop().create_connection(lambda: connection, HOST, self._port)
        except OSError:
            connection.connection_lost(None)

    def _give_up(self, sent_before: float) -> None:
        for connection, connecting in list(self._busy.items()):
            if connection.sent < sent_before:
                if connecting:
                    connecting.cancel()
                connection.close()
                self._settle(connection, TIMEOUT)

    def _settle(self, connection: _Connection, outcome: str) -> None:
        if connection not in self._busy:
            return
        del self._busy[connection]
        self._idle.append(connection)
        self._record(connection.due, connection.sent, outcome)
        self._after_each()
        if not self._busy:
            self._all_answered.set()

    def _record(self, due: float, sent: float, outcome: str) -> None:
        self._samples.append(Sample(due - self.start, sent - due, perf_counter() - due, outcome))


def in_turn(port: int, requests: Iterable[bytes], callers: int, seconds: float) -> list[Sample]:
    """Callers that each wait for an answer, until the time or the requests run out."""
    supply = iter(requests)

    async def run() -> list[Sample]:
        def call() -> None:
            if request := next(supply, None):
                client.send(request, perf_counter())

        def call_again() -> None:
            if perf_counter() < client.start + seconds:
                call()

        client = _Client(port, after_each=call_again)
        for _ in range(callers):
            call()
        return await client.finish()

    return uvloop.run(run())


def on_schedule(
    port: int, requests: Iterator[bytes], phases: Iterable[tuple[float, float]]
) -> list[Sample]:
    """Even arrivals, however slow the answers. A phase is a rate and its seconds."""

    async def run() -> list[Sample]:
        client = _Client(port)
        for number, offset in enumerate(_arrivals(phases), 1):
            due = client.start + offset
            while (early := due - perf_counter()) > 0:
                await asyncio.sleep(max(early, _TIMER_RESOLUTION_S))
            client.send(next(requests), due)
            if number % _SENDS_BETWEEN_READS == 0:
                await asyncio.sleep(0)
        return await client.finish()

    return uvloop.run(run())


def _arrivals(phases: Iterable[tuple[float, float]]) -> Iterator[float]:
    start = 0.0
    for rate, seconds in phases:
        for number in count():
            if number / rate >= seconds:
                break
            yield start + number / rate
        start += seconds
