"""Uvicorn, with limits on what a stranger's connection can hold, and with gRPC in its draining."""

import asyncio
import math
import os
import re
import signal
import socket
from collections.abc import Callable
from http import HTTPStatus
from types import FrameType
from typing import cast

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from comity.api.bodies import error_body
from comity.errors import BadInput, ComityError, TooLarge
from comity.hosting.fast_path import FastPathApp
from comity.open_files import raise_open_file_limit
from comity.serving.settings import load_settings

MAX_HEAD_BYTES = 64 * 1024
# Longer than the 60 s of most load balancers, which must be the ones to close an idle connection.
IDLE_S = 75
# uvloop accepts one connection from each socket in a turn of the loop, so it gets copies of the
# socket. With one, a new caller would wait behind all the connections that a flood is opening.
_ACCEPTS_PER_TURN = 256
# Java's client and `curl --http2` offer HTTP/2, and uvicorn loses the body of such a request.
_OFFER_OF_HTTP_2 = re.compile(rb"^upgrade(?=: *h2c)", re.IGNORECASE | re.MULTILINE)


class Connection(HttpToolsProtocol):
    """Limits the size of a request's head, and the time that a request takes to arrive.

    It keeps its own state, in the documented callbacks of asyncio and of the httptools parser.
    """

    _in_body = _is_complete = False
    _bytes_without_progress = 0
    _closing: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._socket = transport
        self._start_clock()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_clock()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        if not self._in_body and b"h2c" in data:
            head, blank_line, rest = data.partition(b"\r\n\r\n")
            data = _OFFER_OF_HTTP_2.sub(b"declined", head) + blank_line + rest
        self._bytes_without_progress += len(data)
        self._is_complete = False
        super().data_received(data)
        if self._bytes_without_progress > MAX_HEAD_BYTES:
            reason = f"the URL and headers are over the limit of {MAX_HEAD_BYTES:,} bytes"
            self._refuse(TooLarge(reason, code="headers_too_large", status=431))
        elif not self._is_complete:
            self._start_clock()

    def on_headers_complete(self) -> None:
        self._in_body, self._is_complete, self._bytes_without_progress = True, False, 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._bytes_without_progress = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._in_body, self._is_complete, self._bytes_without_progress = False, True, 0
        self._stop_clock()
        super().on_message_complete()

    def send_400_response(self, msg: str) -> None:
        self._refuse(BadInput("this is not HTTP/1.1; gRPC has a port of its own"))

    def _start_clock(self) -> None:
        if self._closing is None:
            self._closing = asyncio.get_running_loop().call_later(IDLE_S, self._socket.close)

    def _stop_clock(self) -> None:
        if self._closing is not None:
            self._closing.cancel()
            self._closing = None

    def _refuse(self, error: ComityError) -> None:
        if self._socket.is_closing():
            return
        status, body = error.status, error_body(error)
        head = (
            f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\ncontent-type: application/json\r\n"
            f"content-length: {len(body)}\r\nconnection: close\r\n\r\n"
        )
        self._socket.write(head.encode() + body)
        self._socket.close()


class DrainingServer(uvicorn.Server):
    """Drains HTTP and gRPC together, and counts a drained stop as success."""

    def __init__(self, config: uvicorn.Config, on_ready: Callable[[], None] = lambda: None) -> None:
        config.interface, config.http, config.ws = "asgi3", Connection, "none"
        config.access_log = config.proxy_headers = config.server_header = False
        config.timeout_keep_alive = config.timeout_keep_alive or IDLE_S
        if config.timeout_graceful_shutdown is None:
            config.timeout_graceful_shutdown = math.ceil(load_settings().drain_timeout_s)
        super().__init__(config)
        self._app = cast(FastPathApp, config.app)
        self._on_ready = on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        assert sockets
        raise_open_file_limit()
        self._app.listener = listener = sockets[0]
        await super().startup([listener, *(listener.dup() for _ in range(_ACCEPTS_PER_TURN - 1))])
        if self.started:
            self._app.announce(listener)
            self._on_ready()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # Uvicorn's own handler would raise the signal again before the runners have stopped.
        if not self.started or (self.should_exit and sig == signal.SIGINT):
            os._exit(128 + sig)
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self._app.start_draining()
        await asyncio.gather(super().shutdown(sockets), self._app.stop_grpc())
