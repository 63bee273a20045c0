"""An HTTP load generator light enough to share its cores with the service.

It writes requests that were encoded beforehand to bare sockets, and reads no more of an answer
than its status and length. Locust would take a noticeable share of a small machine.
"""

import asyncio
import json
import re
from collections.abc import Iterable, Iterator
from itertools import count
from time import perf_counter
from typing import Any

from comity.loadtest.scenario import CONNECTION_FAILED, NOT_SENT, OK, TIMEOUT, Sample

HOST = "127.0.0.1"
_TIMEOUT_S = 60
_MAX_CONNECTIONS = 10_000
_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)")


def post(path: str, body: Any) -> bytes:
    """A whole HTTP request."""
    content = json.dumps(body).encode()
    head = f"POST {path} HTTP/1.1\r\nHost: {HOST}\r\nContent-Type: application/json\r\n"
    return f"{head}Content-Length: {len(content)}\r\n\r\n".encode() + content


class _Connection(asyncio.Protocol):
    def __init__(self) -> None:
        self.open = True
        self._received = bytearray()
        self._answer: asyncio.Future[str] | None = None

    def connection_made(self, transport: Any) -> None:
        self._transport = transport

    def ask(self, request: bytes) -> "asyncio.Future[str]":
        self._received.clear()
        self._answer = asyncio.get_running_loop().create_future()
        self._transport.write(request)
        return self._answer

    def data_received(self, data: bytes) -> None:
        self._received += data
        if (end := self._received.find(b"\r\n\r\n")) < 0:
            return
        head = bytes(self._received[:end]).lower()
        if length := _LENGTH.search(head):
            complete = len(self._received) >= end + 4 + int(length[1])
        else:
            complete = self._received.endswith(b"\r\n0\r\n\r\n")
        if complete:
            status = head[9:12].decode()
            self._settle(OK if status == "200" else status)
            if b"\r\nconnection: close" in head:
                self.close()

    def connection_lost(self, exc: Exception | None) -> None:
        self.open = False
        self._settle(CONNECTION_FAILED)

    def close(self) -> None:
        self.open = False
        self._transport.abort()

    def _settle(self, outcome: str) -> None:
        if self._answer and not self._answer.done():
            self._answer.set_result(outcome)


class _Client:
    """Keeps connections alive, and opens another when none is idle."""

    def __init__(self, port: int) -> None:
        self._port = port
        self._idle: list[_Connection] = []
        self.start = perf_counter()
        self.samples: list[Sample] = []

    async def send(self, request: bytes, due: float) -> None:
        sent, connection = perf_counter(), None
        while self._idle and not (connection and connection.open):
            connection = self._idle.pop()
        try:
            async with asyncio.timeout(_TIMEOUT_S):
                if not (connection and connection.open):
                    connect = asyncio.get_running_loop().create_connection
                    _, connection = await connect(_Connection, HOST, self._port)
                outcome = await connection.ask(request)
            self._idle.append(connection)
        except OSError as error:
            outcome = TIMEOUT if isinstance(error, TimeoutError) else CONNECTION_FAILED
            if connection:
                connection.close()
        self.record(due, sent, outcome)

    def record(self, due: float, sent: float, outcome: str) -> None:
        self.samples.append(Sample(due - self.start, sent - due, perf_counter() - due, outcome))

    async def finish(self) -> list[Sample]:
        for connection in self._idle:
            connection.close()
        await asyncio.sleep(0)
        return self.samples


def in_turn(port: int, requests: Iterable[bytes], callers: int, seconds: float) -> list[Sample]:
    """Callers that each wait for an answer, until the time or the requests run out."""

    async def run() -> list[Sample]:
        client, supply = _Client(port), iter(requests)

        async def call() -> None:
            while (now := perf_counter()) < client.start + seconds:
                if (request := next(supply, None)) is None:
                    break
                await client.send(request, now)

        await asyncio.gather(*(call() for _ in range(callers)))
        return await client.finish()

    return asyncio.run(run())


def on_schedule(
    port: int, requests: Iterator[bytes], phases: Iterable[tuple[float, float]]
) -> list[Sample]:
    """Even arrivals, however slow the answers. A phase is a rate and its seconds."""

    async def run() -> list[Sample]:
        client = _Client(port)
        waiting: set[asyncio.Task[None]] = set()
        for offset in _arrivals(phases):
            due = client.start + offset
            if (early := due - perf_counter()) > 0:
                await asyncio.sleep(early)
            elif len(waiting) % 64 == 63:
                await asyncio.sleep(0)
            if len(waiting) >= _MAX_CONNECTIONS:
                client.record(due, perf_counter(), NOT_SENT)
                continue
            task = asyncio.create_task(client.send(next(requests), due))
            waiting.add(task)
            task.add_done_callback(waiting.discard)
        await asyncio.gather(*waiting)
        return await client.finish()

    return asyncio.run(run())


def _arrivals(phases: Iterable[tuple[float, float]]) -> Iterator[float]:
    start = 0.0
    for rate, seconds in phases:
        for number in count():
            if number / rate >= seconds:
                break
            yield start + number / rate
        start += seconds
