"""A runner in another process, reached over HTTP."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack
from io import BytesIO
from typing import Any, NamedTuple, Self

import aiohttp
from prometheus_client import Counter
from pydantic_core import from_json, to_json

from comity.errors import Unavailable
from comity.inference.model import ModelInfo
from comity.serving import hop
from comity.serving.logs import request_id
from comity.serving.runner import Answer
from comity.serving.tracing import Tracing

# While a hop is under way, small calls wait this long for company. A lone call never waits.
_MERGE_WAIT_S = 0.004
_MAX_MERGED_CALLS = 256
# A larger call travels alone, so that its work can be dropped by closing its connection.
_MAX_MERGED_CALL_BYTES = 4096
# A balancer may offer a dead replica several times before it offers a live one.
_ATTEMPTS = 20
_RETRY_WAIT_S = 0.025
# A call that brings runners down, or meets one that hangs, must not go round all the replicas.
_ATTEMPTS_THAT_REACH_A_RUNNER = 3
# Balancers choose a replica for each connection, so new replicas get only new connections.
_RETIRE_A_CONNECTION_EVERY_S = 0.25
_PROBE_EVERY_S = {True: 1.0, False: 0.2}
_HOP_TIMEOUT = aiohttp.ClientTimeout(sock_connect=2, sock_read=10 * hop.HEARTBEAT_S)
_PROBE_TIMEOUT = aiohttp.ClientTimeout(total=3)
_LOST = (aiohttp.ClientError, OSError, ValueError, LookupError, TypeError)

_log = logging.getLogger(__name__)


class _Call(NamedTuple):
    future: asyncio.Future[Answer]
    json: bytes


class RemoteRunner:
    """The runner at `address`, a URL or the path of a Unix socket. Open it with `async with`.

    Scoring changes nothing, so calls that lose their connection are sent again on a new one.
    """

    def __init__(self, name: str, address: str, tracing: Tracing, retries: Counter) -> None:
        self.name = name
        self.up = False
        self._socket = None if "://" in address else address
        self._url = "http://runner" if self._socket else address
        self._tracing = tracing
        self._retries = retries.labels(name)
        self._info: ModelInfo | None = None
        self._waiting: list[_Call] = []
        self._departure: asyncio.Handle | None = None
        self._hops: set[asyncio.Task[None]] = set()
        self._heard_at = self._retired_at = 0.0
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        self._pooled = await self._stack.enter_async_context(self._session(reuse=True))
        self._fresh = await self._stack.enter_async_context(self._session(reuse=False))
        if reason := await self._probe():
            _log.warning("the %s runner is not up yet: %s", self.name, reason)
        self._watching = asyncio.create_task(self._watch())
        return self

    async def __aexit__(self, *_: object) -> None:
        tasks = [self._watching, *self._hops]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._stack.aclose()

    @property
    def info(self) -> ModelInfo:
        """Its model as last seen."""
        if self._info is None:
            raise self._unavailable()
        return self._info

    def submit(self, items: Sequence[Any], *, vector: bool = False) -> asyncio.Future[Answer]:
        """Send a call with the next hop."""
        if not self.up:
            raise self._unavailable()
        headers = {**self._tracing.headers(), "x-request-id": request_id.get() or ""}
        loop = asyncio.get_running_loop()
        if not items:
            nothing = loop.create_future()
            nothing.set_result(Answer([], self.info))
            return nothing
        content = {"items": items, "vector": vector, "headers": headers}
        call = _Call(loop.create_future(), to_json(content, inf_nan_mode="null"))
        if len(call.json) > _MAX_MERGED_CALL_BYTES or not (self._hops or self._waiting):
            self._start_hop([call])
        else:
            self._waiting.append(call)
            if len(self._waiting) >= _MAX_MERGED_CALLS:
                self._send_waiting()
            elif self._departure is None:
                self._departure = loop.call_later(_MERGE_WAIT_S, self._send_waiting)
        return call.future

    async def metrics_page(self) -> str:
        """The runner's own metrics, or nothing if it does not answer."""
        try:
            async with self._fresh.get(f"{self._url}/metrics", timeout=_PROBE_TIMEOUT) as response:
                return await response.text()
        except _LOST:
            return ""

    def _session(self, *, reuse: bool) -> aiohttp.ClientSession:
        options: dict[str, Any] = {"limit": 0, "force_close": not reuse}
        connector = (
            aiohttp.UnixConnector(self._socket, **options)
            if self._socket
            else aiohttp.TCPConnector(use_dns_cache=reuse, **options)
        )
        return aiohttp.ClientSession(
            connector=connector, cookie_jar=aiohttp.DummyCookieJar(), raise_for_status=True
        )

    def _unavailable(self) -> Unavailable:
        return Unavailable(f"the {self.name} runner is down; try again shortly")

    def _send_waiting(self) -> None:
        if self._departure is not None:
            self._departure.cancel()
        calls, self._waiting, self._departure = self._waiting, [], None
        if calls:
            self._start_hop(calls)

    def _start_hop(self, calls: list[_Call]) -> None:
        task = asyncio.create_task(self._carry(calls))
        unsettled = len(calls)

        def hang_up_when_deserted(_: object) -> None:
            nonlocal unsettled
            unsettled -= 1
            if not unsettled and any(call.future.cancelled() for call in calls):
                task.cancel()

        def end(_: object) -> None:
            self._hops.discard(task)
            for call in _unanswered(calls):
                call.future.set_exception(self._unavailable())
            if not self._hops:
                self._send_waiting()

        for call in calls:
            call.future.add_done_callback(hang_up_when_deserted)
        self._hops.add(task)
        task.add_done_callback(end)

    async def _carry(self, calls: list[_Call]) -> None:
        session, reached = self._pooled, 0
        for _ in range(_ATTEMPTS):
            if not (calls := _unanswered(calls)) or reached == _ATTEMPTS_THAT_REACH_A_RUNNER:
                return
            if session is self._fresh:
                self._retries.inc(len(calls))
                await asyncio.sleep(_RETRY_WAIT_S)
            accepted = False
            try:
                async with self._post(session, calls) as response:
                    accepted = True
                    await self._read_outcomes(response, calls)
            except _LOST as error:
                accepted |= isinstance(error, TimeoutError)
                _log.debug("a hop to the %s runner failed: %s", self.name, _describe(error))
            reached += accepted
            session = self._fresh

    def _post(self, session: aiohttp.ClientSession, calls: list[_Call]) -> Any:
        headers = {"content-type": "application/json"}
        if time.monotonic() - self._retired_at > _RETIRE_A_CONNECTION_EVERY_S:
            self._retired_at = time.monotonic()
            headers["connection"] = "close"
        body = b'{"calls":[%b]}' % b",".join(call.json for call in calls)
        url = self._url + hop.CALLS_PATH
        return session.post(
            url, data=_payload(body), headers=headers, timeout=_HOP_TIMEOUT, allow_redirects=False
        )

    async def _read_outcomes(self, response: aiohttp.ClientResponse, calls: list[_Call]) -> None:
        info = None
        async for line in self._lines(response):
            if info is None:
                info = self._checked(from_json(line))
                continue
            outcome: hop.Outcome = from_json(line)
            future = calls[outcome["call"]].future
            if future.done():
                continue
            if "error" in outcome:
                future.set_exception(hop.from_failure(outcome["error"]))
            else:
                future.set_result(Answer(outcome["results"], info))

    async def _lines(self, response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
        # aiohttp's own line reader refuses lines as long as a large request's results.
        unfinished: list[bytes] = []
        async for chunk in response.content.iter_any():
            self._heard_at = time.monotonic()
            unfinished.append(chunk)
            if b"\n" in chunk:
                *lines, rest = b"".join(unfinished).split(b"\n")
                unfinished = [rest]
                for line in filter(None, lines):
                    yield line

    def _checked(self, info: ModelInfo) -> ModelInfo:
        if info["name"] != self.name:
            raise _WrongRunner(f"its address leads to the {info['name']} runner")
        return info

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(_PROBE_EVERY_S[self.up])
            was_up, started = self.up, time.monotonic()
            reason = await self._probe()
            if reason is None and not was_up:
                _log.info("the %s runner is up", self.name)
            elif reason and was_up and self._heard_at < started:
                _log.error("the %s runner is down: %s", self.name, reason)
                self.up = False
                for task in self._hops:
                    task.cancel()

    async def _probe(self) -> str | None:
        """Ask for the model. If no replica answers, say why."""
        timeouts, url = 0, self._url + hop.INFO_PATH
        for _ in range(_ATTEMPTS if self.up else 1):
            try:
                async with self._fresh.get(url, timeout=_PROBE_TIMEOUT) as response:
                    self._info = self._checked(from_json(await response.read()))
            except _LOST as error:
                reason = _describe(error)
                timeouts += isinstance(error, TimeoutError)
                if timeouts == _ATTEMPTS_THAT_REACH_A_RUNNER:
                    break
                await asyncio.sleep(_RETRY_WAIT_S)
            else:
                self.up = True
                return None
        return reason


class _WrongRunner(ValueError):
    pass


def _payload(body: bytes) -> Any:
    # aiohttp warns of plain bytes over a mebibyte.
    return body if len(body) < 2**20 else BytesIO(body)


def _unanswered(calls: list[_Call]) -> list[_Call]:
    return [call for call in calls if not call.future.done()]


def _describe(error: Exception) -> str:
    if isinstance(error, aiohttp.ClientResponseError):
        return f"it answered {error.status}"
    if isinstance(error, TimeoutError):
        return "it did not answer in time"
    if isinstance(error, aiohttp.ClientError | OSError | _WrongRunner):
        return str(error)
    return "its answer is not that of a Comity runner"
