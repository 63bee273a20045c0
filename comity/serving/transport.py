"""The gateway's HTTP connections to one runner, which may have many replicas."""

import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager
from io import BytesIO
from typing import Any
from urllib.parse import unquote

import aiohttp
from pydantic_core import from_json

from comity.inference.model import ModelInfo
from comity.serving import protocol

# A balancer may offer a dead replica several times before it offers a live one.
ATTEMPTS = 20
RETRY_WAIT_S = 0.025
# A call that crashes runners, or meets one that hangs, must not go round all the replicas.
ATTEMPTS_REACHING_A_RUNNER = 3
FAILURES = (aiohttp.ClientError, OSError, ValueError, LookupError, TypeError)
"""A lost connection, or an answer that is not a runner's."""

# Balancers choose a replica for each connection, so new replicas get only new connections.
_RETIRE_A_CONNECTION_EVERY_S = 0.25
_CALLS_TIMEOUT = aiohttp.ClientTimeout(sock_connect=2, sock_read=10 * protocol.HEARTBEAT_S)
_PROBE_TIMEOUT = aiohttp.ClientTimeout(total=3)


class _WrongRunner(ValueError):
    pass


class Transport:
    """The client side of `protocol`. Its methods raise one of `FAILURES`."""

    def __init__(self, name: str, url: str, key: str) -> None:
        self.is_local = url.startswith("file://")
        self.chunks_received = 0
        self._name = name
        self._headers = {protocol.KEY_HEADER: key}
        self._url = "http://runner" if self.is_local else url
        self._socket = unquote(url.removeprefix("file://"))
        self._retired_at = 0.0
        self._pooled, self._fresh = self._session(reuse=True), self._session(reuse=False)

    async def close(self) -> None:
        """Close every connection."""
        await self._pooled.close()
        await self._fresh.close()

    async def info(self) -> ModelInfo:
        """The model of whichever replica a new connection reaches."""
        return self._parse_info(await self._get(protocol.INFO_PATH))

    async def metrics_page(self) -> str:
        """The runner's own metrics, or nothing if it does not answer."""
        try:
            return (await self._get("/metrics")).decode()
        except FAILURES:
            return ""

    def post(
        self, calls: Sequence[bytes], caller: str | None, new_connection: bool
    ) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        """Send serialized calls. `caller` tells the runner whose share the body counts against."""
        headers = {"content-type": "application/json"}
        if caller:
            headers[protocol.CALLER_HEADER] = caller
        if time.monotonic() - self._retired_at > _RETIRE_A_CONNECTION_EVERY_S:
            self._retired_at = time.monotonic()
            headers["connection"] = "close"
        body = b'{"calls":[%b]}' % b",".join(calls)
        return (self._fresh if new_connection else self._pooled).post(
            self._url + protocol.CALLS_PATH,
            data=body if len(body) < 2**20 else BytesIO(body),  # aiohttp warns of larger bytes.
            headers=headers,
            timeout=_CALLS_TIMEOUT,
            allow_redirects=False,
        )

    async def results(
        self, response: aiohttp.ClientResponse
    ) -> AsyncIterator[tuple[ModelInfo, protocol.CallResult]]:
        """Each call's result as it arrives, with the model that gave it."""
        info = None
        # aiohttp's own line reader refuses lines as long as a large request's results.
        unfinished: list[bytes] = []
        async for chunk in response.content.iter_any():
            self.chunks_received += 1
            unfinished.append(chunk)
            if b"\n" not in chunk:
                continue
            *lines, rest = b"".join(unfinished).split(b"\n")
            unfinished = [rest]
            for line in filter(None, lines):
                if info is None:
                    info = self._parse_info(line)
                else:
                    yield info, from_json(line)

    async def _get(self, path: str) -> bytes:
        request = self._fresh.get(self._url + path, timeout=_PROBE_TIMEOUT, allow_redirects=False)
        async with request as response:
            return await response.read()

    def _parse_info(self, line: bytes) -> ModelInfo:
        info: ModelInfo = from_json(line)
        if info["name"] != self._name:
            raise _WrongRunner(f"its address leads to the {info['name']} runner")
        return info

    def _session(self, *, reuse: bool) -> aiohttp.ClientSession:
        options: dict[str, Any] = {"limit": 0, "force_close": not reuse}
        connector = (
            aiohttp.UnixConnector(self._socket, **options)
            if self.is_local
            else aiohttp.TCPConnector(use_dns_cache=reuse, **options)
        )
        return aiohttp.ClientSession(
            connector=connector,
            headers=self._headers,
            cookie_jar=aiohttp.DummyCookieJar(),
            raise_for_status=True,
        )


def is_refusal(error: Exception) -> bool:
    """Whether one of `FAILURES` is the answer of a healthy runner with no room for the body."""
    return isinstance(error, aiohttp.ClientResponseError) and error.status == 429


def describe(error: Exception) -> str:
    """One of `FAILURES`, for the log."""
    if isinstance(error, aiohttp.ClientResponseError):
        wrong_key = error.status == 401
        return "its COMITY_RUNNER_KEY differs" if wrong_key else f"it answered {error.status}"
    if isinstance(error, TimeoutError):
        return "it did not answer in time"
    if isinstance(error, aiohttp.ClientError | OSError | _WrongRunner):
        return str(error)
    return "its answer is not that of a Comity runner"
