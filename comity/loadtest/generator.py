"""The load generator: one event loop that sends requests and times them."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Iterable
from contextlib import aclosing
from math import ceil
from time import perf_counter, process_time

from comity.loadtest.scenario import (
    CONNECTION_FAILED,
    MAX_IN_FLIGHT,
    NOT_SENT,
    Request,
    Sample,
    Target,
)
from comity.loadtest.senders import GrpcSender, HttpSender, Response
from comity.open_files import raise_open_file_limit

if sys.platform == "win32":
    from asyncio import run
else:
    from uvloop import run

_TIMER_RESOLUTION_S = 0.001
_SENDS_BETWEEN_READS = 64
"""A generator that is behind its schedule never sleeps, but must still read responses."""


class Generator:
    """Applies one load. What it has recorded stays readable after a KeyboardInterrupt."""

    last_response: Response

    def __init__(self, target: Target, requests: Iterable[Request], warm_up_s: float = 0) -> None:
        self._target, self._requests, self._warm_up_s = target, iter(requests), warm_up_s
        self._start, self._in_flight = perf_counter(), 0
        self.samples: list[Sample] = []
        self.cores_used = 0.0

    def elapsed_s(self) -> float:
        """The seconds since the load began, warm-up included."""
        return perf_counter() - self._start

    def closed_loop(self, callers: int, seconds: float) -> list[Sample]:
        """Callers that each wait for a response, until the time or the requests run out."""

        async def call() -> None:
            for request in self._requests:
                self._in_flight += 1
                await self._send(request, self.elapsed_s())
                if self.elapsed_s() >= seconds:
                    return
                if self.last_response.outcome == CONNECTION_FAILED:
                    await asyncio.sleep(0)  # A connection can fail without yielding to the loop.

        async def load(tasks: asyncio.TaskGroup) -> None:
            for _ in range(callers):
                tasks.create_task(call())

        return self._run(load)

    def open_loop(self, rate: float, seconds: float) -> list[Sample]:
        """Evenly spaced requests, however slow the responses."""

        async def load(tasks: asyncio.TaskGroup) -> None:
            # Rounding keeps 0.3 s at 100 a second from becoming 31 requests.
            for number in range(ceil(round(rate * seconds, 6))):
                await self._sleep_until(due_s := number / rate)
                if self._in_flight < MAX_IN_FLIGHT:
                    self._in_flight += 1
                    tasks.create_task(self._send(next(self._requests), due_s))
                else:
                    self._record(due_s, self.elapsed_s(), NOT_SENT)
                if number % _SENDS_BETWEEN_READS == 0:
                    await asyncio.sleep(0)
            await self._sleep_until(seconds)

        return self._run(load)

    def _run(self, load: Callable[[asyncio.TaskGroup], Awaitable[None]]) -> list[Sample]:
        """Apply the load, then wait for every request that is still in flight."""

        async def main() -> None:
            target = self._target
            self._sender = GrpcSender(target) if target.is_grpc else HttpSender(target)
            self._start, cpu_before_s = perf_counter(), process_time()
            try:
                async with aclosing(self._sender), asyncio.TaskGroup() as tasks:
                    await load(tasks)
            finally:
                self.cores_used = (process_time() - cpu_before_s) / self.elapsed_s()

        raise_open_file_limit()
        run(main())
        return self.samples

    async def _sleep_until(self, due_s: float) -> None:
        while (early_s := due_s - self.elapsed_s()) > 0:
            await asyncio.sleep(max(early_s, _TIMER_RESOLUTION_S))

    async def _send(self, request: Request, due_s: float) -> None:
        sent_s = self.elapsed_s()
        self.last_response = await self._sender.send(request)
        self._in_flight -= 1
        self._record(due_s, sent_s, self.last_response.outcome)

    def _record(self, due_s: float, sent_s: float, outcome: str) -> None:
        latency_s = self.elapsed_s() - due_s
        self.samples.append(Sample(due_s - self._warm_up_s, sent_s - due_s, latency_s, outcome))
