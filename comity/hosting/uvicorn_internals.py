"""Everything that relies on uvicorn's private interfaces, which is why its version is pinned."""

import asyncio
import math
import os
import signal
import socket
from collections.abc import Callable
from http import HTTPStatus
from types import FrameType
from typing import Protocol, cast

import httptools
import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from comity.api.bodies import error_body
from comity.errors import BadInput, ComityError, TooLarge
from comity.serving.logs import choose_request_id
from comity.serving.settings import load_settings

_MAX_HEAD_BYTES = 64 * 1024
# Longer than the 60 s of most load balancers, which must be the ones to close an idle connection.
IDLE_S = 75
# The event loop accepts one connection a turn from each socket, so it gets copies of the socket.
# With one, a new caller would wait for seconds behind the connections that a flood is opening.
_ACCEPTS_PER_TURN = 32


class Connection(HttpToolsProtocol):
    """Uvicorn's fastest protocol, plus load shedding and limits on headers and on idle time.

    It also ignores upgrades. Java's client and `curl --http2` offer HTTP/2 with their first
    request, and uvicorn would take that request's body for another protocol and lose it.
    """

    _bytes_without_progress = 0
    _head_due: asyncio.TimerHandle | None = None
    _shed_response: bytes | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._expect_head()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_expecting_head()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        self._bytes_without_progress += len(data)
        try:
            self._feed(data)
        except httptools.HttpParserError:
            self._refuse(400, BadInput("this is not HTTP/1.1; gRPC has a port of its own"))
            return
        if self._bytes_without_progress > _MAX_HEAD_BYTES:
            reason = f"the URL and headers are over the limit of {_MAX_HEAD_BYTES:,} bytes"
            self._refuse(431, TooLarge(reason, code="headers_too_large"))
        elif self._bytes_without_progress:
            self._expect_head()

    def on_headers_complete(self) -> None:
        self._bytes_without_progress = 0
        self._stop_expecting_head()
        if self.parser.should_upgrade():
            return
        self._shed_response = self._shed()
        if self._shed_response:
            self._expect_head()
        else:
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._bytes_without_progress = 0
        if not self._shed_response:
            super().on_body(body)

    def on_message_complete(self) -> None:
        self._bytes_without_progress = 0
        if self._shed_response:
            self.transport.write(self._shed_response)
            self._shed_response = None
        elif not self.parser.should_upgrade():
            super().on_message_complete()

    def _shed(self) -> bytes | None:
        """The 429 for a request of a kind that is being shed, if nothing else is being sent."""
        shedder_for = getattr(self.config.app, "shedder_for", None)
        shedder = shedder_for and shedder_for(self.url, self.headers)
        if not shedder or self._answering or self.flow.write_paused:
            return None
        if self.expect_100_continue or not self.parser.should_keep_alive():
            return None
        given_id = dict(self.headers).get(b"x-request-id", b"").decode("latin-1")
        return shedder.refusal(choose_request_id(given_id))

    def _feed(self, data: bytes) -> None:
        while data:
            try:
                self.parser.feed_data(data)
                return
            except httptools.HttpParserUpgrade as upgrade:
                data = self._head_without_upgrade() + data[upgrade.args[0] :]
                self.parser = httptools.HttpRequestParser(self)

    def _head_without_upgrade(self) -> bytes:
        method, version = self.parser.get_method(), self.parser.get_http_version().encode()
        if method == b"CONNECT":
            raise httptools.HttpParserError
        headers = (b"%b: %b" % header for header in self.headers if header[0] != b"upgrade")
        return b"\r\n".join([b"%b %b HTTP/%b" % (method, self.url, version), *headers, b"\r\n"])

    @property
    def _answering(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    def _expect_head(self) -> None:
        if self._head_due is None and not self._answering:
            self._head_due = self.loop.call_later(IDLE_S, self.transport.close)

    def _stop_expecting_head(self) -> None:
        if self._head_due is not None:
            self._head_due.cancel()
            self._head_due = None

    def _refuse(self, status: int, error: ComityError) -> None:
        body = error_body(error)
        head = (
            f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\ncontent-type: application/json\r\n"
            f"content-length: {len(body)}\r\nconnection: close\r\n\r\n"
        )
        self.transport.write(head.encode() + body)
        self.transport.close()


class Drainable(Protocol):
    """What a `DrainingServer` needs of its application."""

    listener: socket.socket | None

    def announce(self, listener: socket.socket) -> None: ...

    async def start_draining(self) -> None: ...

    async def stop_grpc(self) -> None: ...


class DrainingServer(uvicorn.Server):
    """Drains HTTP and gRPC together, and counts a drained stop as success."""

    def __init__(self, config: uvicorn.Config, on_ready: Callable[[], None] = lambda: None) -> None:
        config.interface, config.http, config.ws = "asgi3", Connection, "none"
        config.access_log = config.proxy_headers = config.server_header = False
        config.timeout_keep_alive = config.timeout_keep_alive or IDLE_S
        if config.timeout_graceful_shutdown is None:
            config.timeout_graceful_shutdown = math.ceil(load_settings().drain_timeout_s)
        super().__init__(config)
        self._app = cast(Drainable, config.app)
        self._on_ready = on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        self._app.listener = sockets[0] if sockets else None
        copies = [one.dup() for one in sockets or () for _ in range(_ACCEPTS_PER_TURN - 1)]
        await super().startup(sockets and [*sockets, *copies])
        if self.started and sockets:
            self._app.announce(sockets[0])
            self._on_ready()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # Uvicorn's own handler would raise the signal again before the runners have stopped.
        if not self.started or (self.should_exit and sig == signal.SIGINT):
            os._exit(128 + sig)
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self._app.start_draining()
        await asyncio.gather(super().shutdown(sockets), self._app.stop_grpc())


def replace_default_server() -> None:
    """For a process that starts `uvicorn.Server` itself and has no option for another class."""
    uvicorn.Server = DrainingServer  # type: ignore[misc]
