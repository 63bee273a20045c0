"""One HTTP connection: uvicorn's fastest protocol, with the bounds that it lacks."""

import asyncio
from http import HTTPStatus

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from comity.errors import BadInput, ComityError, TooLarge
from comity.http.bodies import error_body

_MAX_HEAD_BYTES = 64 * 1024
# Longer than the 60 s of most load balancers, which must be the ones to close an idle connection.
IDLE_S = 75


class Connection(HttpToolsProtocol):
    """Refuses endless headers, closes on silence, and reads the body of an offer to upgrade.

    Java's standard client and `curl --http2` offer HTTP/2 with their first request. The parser
    takes what follows such a head for another protocol, so uvicorn would lose the body.
    """

    _bytes_without_progress = 0
    _head_due: asyncio.TimerHandle | None = None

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
        if not self.parser.should_upgrade():
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._bytes_without_progress = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._bytes_without_progress = 0
        if not self.parser.should_upgrade():
            super().on_message_complete()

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
