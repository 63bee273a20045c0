"""One HTTP connection: uvicorn's fastest protocol, with the bounds that it lacks."""

import asyncio
from http import HTTPStatus

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from comity.api.bodies import error_body
from comity.api.limits import SMALL_BODY_BYTES
from comity.errors import BadInput, ComityError, TooLarge
from comity.http.flood import FloodGate
from comity.serving.logs import choose_request_id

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
    _flood_refusal: bytes | None = None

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
        self._flood_refusal = self._refusal_at_the_gate()
        if self._flood_refusal:
            self._expect_head()
        else:
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._bytes_without_progress = 0
        if not self._flood_refusal:
            super().on_body(body)

    def on_message_complete(self) -> None:
        self._bytes_without_progress = 0
        if self._flood_refusal:
            self.transport.write(self._flood_refusal)
            self._flood_refusal = None
        elif not self.parser.should_upgrade():
            super().on_message_complete()

    def _refusal_at_the_gate(self) -> bytes | None:
        """Only for a small request on a connection that needs none of uvicorn's care."""
        gate: FloodGate | None = getattr(self.config.app, "flood_gates", {}).get(self.url)
        if gate is None or not gate.closed or self._answering or self.flow.write_paused:
            return None
        headers = dict(self.headers)
        small = 0 < int(headers.get(b"content-length", 0)) <= SMALL_BODY_BYTES
        if not small or self.expect_100_continue or not self.parser.should_keep_alive():
            return None
        return gate.refusal(choose_request_id(headers.get(b"x-request-id", b"").decode("latin-1")))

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
