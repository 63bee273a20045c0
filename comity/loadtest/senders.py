"""Sending one request over HTTP or gRPC. Nothing is retried, and no redirect is followed."""

import asyncio
import json
import ssl
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

import grpc
import httptools

from comity.loadtest.scenario import CONNECTION_FAILED, INVALID, OK, TIMEOUT, Request, Target

# Several connections, so that the calls reach several workers behind one address.
_GRPC_CHANNELS = 4
_GRPC_OPTIONS = [
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.enable_retries", 0),
    ("grpc.enable_http_proxy", 0),
    ("grpc.max_receive_message_length", -1),
]


class Response(NamedTuple):
    """How a request ended, with the response's body or the reason that there is none."""

    outcome: str
    content: bytes = b""


class _HttpConnection(asyncio.Protocol):
    """Carries one request at a time. The httptools parser calls the `on_` methods."""

    transport: Any

    def __init__(self) -> None:
        self._parser = httptools.HttpResponseParser(self)
        self._response: asyncio.Future[tuple[int, bytes]] | None = None
        self._status, self._body = 0, bytearray()

    def exchange(self, request: bytes) -> asyncio.Future[tuple[int, bytes]]:
        """The status and body of the response to an encoded request."""
        if self.transport.is_closing():
            raise ConnectionError("closed before the request was sent")
        self._response = asyncio.get_running_loop().create_future()
        self._status, self._body = 0, bytearray()
        self.transport.write(request)
        return self._response

    def connection_made(self, transport: Any) -> None:
        self.transport = transport

    def data_received(self, data: bytes) -> None:
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self._status = 0
            self.transport.abort()

    def on_headers_complete(self) -> None:
        self._status = self._parser.get_status_code()

    def on_body(self, chunk: bytes) -> None:
        self._body += chunk

    def on_message_complete(self) -> None:
        if self._status >= 200 and self._response and not self._response.done():
            self._response.set_result((self._status, bytes(self._body)))
            if not self._parser.should_keep_alive():
                self.transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        if not self._parser.should_keep_alive():
            self.on_message_complete()  # A body of unstated length ends with its connection.
        if self._response and not self._response.done():
            self._response.set_exception(exc or ConnectionError("closed with no HTTP response"))


class HttpSender:
    """Keeps connections alive, and opens another when none is idle.

    It writes to the socket itself because the generator often shares its cores with the service,
    and a general-purpose client takes several times the CPU for each request.
    """

    def __init__(self, target: Target) -> None:
        url = urlsplit(target.url)
        self._host, self._port = url.hostname or "", url.port or (443 if target.is_tls else 80)
        self._tls = ssl.create_default_context(cafile=target.ca_file) if target.is_tls else None
        self._timeout_s = target.timeout_s
        self._idle: list[_HttpConnection] = []
        self._prefix = quote(url.path.rstrip("/"), safe="/%:@")
        self._headers = f"Host: {url.netloc.encode('idna').decode()}\r\n"
        self._headers += "User-Agent: comity-loadtest\r\nContent-Type: application/json\r\n"
        if target.api_key:
            self._headers += f"Authorization: Bearer {target.api_key}\r\n"

    async def send(self, request: Request) -> Response:
        head = f"POST {self._prefix}{request.path} HTTP/1.1\r\n{self._headers}"
        head += f"{request.header_lines}Content-Length: {len(request.body)}\r\n\r\n"
        try:
            async with asyncio.timeout(self._timeout_s):
                status, content = await self._exchange(head.encode() + request.body)
        except TimeoutError:
            return Response(TIMEOUT)
        except OSError as error:
            return Response(CONNECTION_FAILED, str(error).encode())
        if status == 202:  # A webhook is answered as soon as it is stored.
            return Response(OK, content)
        if status != 200:
            return Response(str(status), content)
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            if isinstance(json.loads(content)[request.response_field], list | dict):
                return Response(OK, content)
        return Response(INVALID, content)

    async def _exchange(self, request: bytes) -> tuple[int, bytes]:
        while self._idle and self._idle[-1].transport.is_closing():
            self._idle.pop()
        if self._idle:
            connection = self._idle.pop()
        else:
            connect = asyncio.get_running_loop().create_connection
            _, connection = await connect(_HttpConnection, self._host, self._port, ssl=self._tls)
        try:
            response = await connection.exchange(request)
        except asyncio.CancelledError:
            connection.transport.abort()
            raise
        self._idle.append(connection)
        return response

    async def aclose(self) -> None:
        for connection in self._idle:
            connection.transport.abort()


class GrpcSender:
    """Sends messages that are already serialized, and leaves the responses unparsed."""

    def __init__(self, target: Target) -> None:
        self._timeout_s = target.timeout_s
        self._metadata = [("authorization", f"Bearer {target.api_key}")] if target.api_key else []
        self._channels = [_open_channel(target) for _ in range(_GRPC_CHANNELS)]
        self._rotation = cycle(self._channels)

    async def send(self, request: Request) -> Response:
        method = next(self._rotation).unary_unary(request.path)
        try:
            content = await method(request.body, timeout=self._timeout_s, metadata=self._metadata)
        except grpc.aio.AioRpcError as error:
            return Response(error.code().name, (error.details() or "").encode())
        return Response(OK, content)

    async def aclose(self) -> None:
        for channel in self._channels:
            await channel.close()


def _open_channel(target: Target) -> grpc.aio.Channel:
    address = urlsplit(target.url).netloc
    if not target.is_tls:
        return grpc.aio.insecure_channel(address, _GRPC_OPTIONS)
    trusted = Path(target.ca_file).read_bytes() if target.ca_file else None
    return grpc.aio.secure_channel(address, grpc.ssl_channel_credentials(trusted), _GRPC_OPTIONS)
