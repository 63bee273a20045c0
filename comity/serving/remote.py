"""A runner in another process: concurrent calls are merged into one request, and retried."""

import asyncio
import logging
import time
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from pydantic_core import to_json

from comity.errors import Overloaded, Unavailable
from comity.inference.model import ModelInfo
from comity.serving import protocol, transport
from comity.serving.callers import current_caller
from comity.serving.logs import request_id
from comity.serving.monitoring import Monitoring
from comity.serving.runner import RunnerResult

# While a request is in flight, small calls wait this long to be sent together.
_MERGE_WAIT_S = 0.004
_MAX_MERGED_CALLS = 256
# A larger call is sent alone, so that its work can be dropped by closing its connection.
_MAX_MERGED_CALL_BYTES = 4096
_PROBE_EVERY_S = {True: 1.0, False: 0.2}
_START_UP_WAIT_S = 120
# Long enough for a supervisor to notice a dead runner and start another.
_LOST_AFTER_S = 30

_log = logging.getLogger(__name__)


class _PendingCall(NamedTuple):
    future: asyncio.Future[RunnerResult]
    caller: str
    json: bytes


class RemoteRunner:
    """The runner at `url`, which may be a Unix socket's `file://`. Open it with `async with`.

    Scoring changes nothing, so calls that lose their connection are sent again on a new one.
    """

    def __init__(self, name: str, url: str, key: str, monitoring: Monitoring) -> None:
        self.name = name
        self.up = False
        self._down_since = time.monotonic()
        self.transport = transport.Transport(name, url, key)
        self._tracing = monitoring.tracing
        self._retries = monitoring.hop_retries.labels(name)
        self._info: ModelInfo | None = None
        self._waiting: list[_PendingCall] = []
        self._merge_timer: asyncio.Handle | None = None
        self._in_flight: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        # A runner on a Unix socket was started along with this gateway, and is loading its model.
        clock = asyncio.get_running_loop().time
        give_up_at = clock() + (_START_UP_WAIT_S if self.transport.is_local else 0)
        while reason := await self._probe():
            if clock() >= give_up_at:
                _log.warning("the %s runner is not up yet: %s", self.name, reason)
                break
        self._watching = asyncio.create_task(self._watch())
        return self

    async def __aexit__(self, *_: object) -> None:
        tasks = [self._watching, *self._in_flight]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self.transport.close()

    @property
    def info(self) -> ModelInfo:
        """Its model as last seen."""
        if self._info is None:
            raise self._unavailable()
        return self._info

    @property
    def is_lost(self) -> bool:
        """Whether it was started along with this gateway, is down, and is not being replaced.

        `bentoml serve` replaces no frozen runner, and in a container no dead one either.
        """
        down_s = 0 if self.up else time.monotonic() - self._down_since
        return self.transport.is_local and down_s > _LOST_AFTER_S

    def score(
        self, items: Sequence[Any], *, vector: bool = False, language: str | None = None
    ) -> asyncio.Future[RunnerResult]:
        """Send a call with the next request."""
        if not self.up:
            raise self._unavailable()
        headers = {**self._tracing.headers(), "x-request-id": request_id.get() or ""}
        headers[protocol.CALLER_HEADER] = caller = current_caller.get()
        loop = asyncio.get_running_loop()
        content = {"items": items, "vector": vector, "language": language, "headers": headers}
        call = _PendingCall(loop.create_future(), caller, to_json(content, inf_nan_mode="null"))
        if not items:
            call.future.set_result(RunnerResult([], self.info))
        elif len(call.json) > _MAX_MERGED_CALL_BYTES or not (self._in_flight or self._waiting):
            self._start_request([call])
        else:
            self._waiting.append(call)
            if len(self._waiting) >= _MAX_MERGED_CALLS:
                self._send_waiting()
            elif self._merge_timer is None:
                self._merge_timer = loop.call_later(_MERGE_WAIT_S, self._send_waiting)
        return call.future

    def _unavailable(self) -> Unavailable:
        return Unavailable(f"the {self.name} runner is down; try again shortly")

    def _send_waiting(self) -> None:
        if self._merge_timer is not None:
            self._merge_timer.cancel()
        calls, self._waiting, self._merge_timer = self._waiting, [], None
        if calls:
            self._start_request(calls)

    def _start_request(self, calls: list[_PendingCall]) -> None:
        task = asyncio.create_task(self._send_with_retries(calls))
        unsettled = len(calls)

        def cancel_if_abandoned(_: object) -> None:
            nonlocal unsettled
            unsettled -= 1
            if not unsettled and any(call.future.cancelled() for call in calls):
                task.cancel()

        def end(_: object) -> None:
            self._in_flight.discard(task)
            for call in _unanswered(calls):
                call.future.set_exception(self._unavailable())
            if not self._in_flight:
                self._send_waiting()

        for call in calls:
            call.future.add_done_callback(cancel_if_abandoned)
        self._in_flight.add(task)
        task.add_done_callback(end)

    async def _send_with_retries(self, calls: list[_PendingCall]) -> None:
        reached = 0
        for attempt in range(transport.ATTEMPTS):
            if not (calls := _unanswered(calls)) or reached == transport.ATTEMPTS_REACHING_A_RUNNER:
                return
            if attempt:
                self._retries.inc(len(calls))
                await asyncio.sleep(transport.RETRY_WAIT_S)
            accepted = False
            bodies, caller = [c.json for c in calls], calls[0].caller if len(calls) == 1 else None
            try:
                async with self.transport.post(bodies, caller, attempt > 0) as response:
                    accepted = True
                    async for info, result in self.transport.results(response):
                        _settle(calls[result["call"]].future, result, info)
            except transport.FAILURES as error:
                if transport.is_refusal(error):
                    full = f"the {self.name} runner has too many large requests; try again shortly"
                    for call in _unanswered(calls):
                        call.future.set_exception(Overloaded(full))
                accepted |= isinstance(error, TimeoutError)
                _log.debug("the %s runner failed: %s", self.name, transport.describe(error))
            reached += accepted

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(_PROBE_EVERY_S[self.up])
            was_up, chunks_before = self.up, self.transport.chunks_received
            reason = await self._probe()
            if reason is None and not was_up:
                _log.info("the %s runner is up", self.name)
            elif reason and was_up and self.transport.chunks_received == chunks_before:
                _log.error("the %s runner is down: %s", self.name, reason)
                self.up, self._down_since = False, time.monotonic()
                for task in self._in_flight:
                    task.cancel()

    async def _probe(self) -> str | None:
        """Ask for the model. If no replica answers, say why."""
        timeouts = 0
        for _ in range(transport.ATTEMPTS if self.up else 1):
            try:
                self._info, self.up = await self.transport.info(), True
                return None
            except transport.FAILURES as error:
                reason = transport.describe(error)
                timeouts += isinstance(error, TimeoutError)
                if timeouts == transport.ATTEMPTS_REACHING_A_RUNNER:
                    break
                await asyncio.sleep(transport.RETRY_WAIT_S)
        return reason


def _settle(
    future: asyncio.Future[RunnerResult], result: protocol.CallResult, info: ModelInfo
) -> None:
    if future.done():
        return
    if "error" in result:
        future.set_exception(protocol.from_failure(result["error"]))
    else:
        future.set_result(RunnerResult(result["results"], info))


def _unanswered(calls: list[_PendingCall]) -> list[_PendingCall]:
    return [call for call in calls if not call.future.done()]
