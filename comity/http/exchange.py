"""One HTTP request and its answer: a bounded body, and no work for a caller who has left."""

import asyncio
from collections.abc import Awaitable, Iterable
from contextlib import suppress
from dataclasses import dataclass

from starlette.types import Message, Receive, Scope, Send

from comity.api.bodies import error_body
from comity.api.limits import MAX_BODY_BYTES, MAX_LARGE_BODIES_BYTES, SMALL_BODY_BYTES
from comity.errors import BadInput, ComityError, Overloaded, TooLarge, Unavailable
from comity.serving.logs import choose_request_id, for_caller, request_id
from comity.serving.metrics import CALLER_LEFT

_BODY_TIMEOUT_S = 30
# Closing on unread bytes resets the connection, and most clients then never see the refusal.
_LINGER_S = 2
# Watching costs a task, which quick answers and refusals are spared.
_WATCH_AFTER_S = 0.05
_EXTRA_HEADERS = {
    401: (b"www-authenticate", b"Bearer"),
    429: (b"retry-after", b"1"),
    503: (b"retry-after", b"1"),
}


@dataclass
class Traffic:
    """What the exchanges of one server share."""

    max_body_bytes: int = MAX_BODY_BYTES
    large_bodies_bytes: int = 0
    draining: bool = False


class _CallerLeft(ComityError):
    status = CALLER_LEFT


class Exchange:
    """Stands between the server and a handler, which uses its `receive` and `send`."""

    def __init__(self, scope: Scope, receive: Receive, send: Send, traffic: Traffic) -> None:
        self.headers = {
            name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]
        }
        self.status = 0
        self._receive, self._send, self._traffic = receive, send, traffic
        self._id = choose_request_id(self.headers.get("x-request-id"))
        self._loop = asyncio.get_running_loop()
        self._body_due = self._loop.time() + _BODY_TIMEOUT_S
        self._declared = int(self.headers.get("content-length", 0))
        self._chunked = "transfer-encoding" in self.headers
        self._received = self._charged = 0
        self._body_ended = self._closing = self._left = False
        self._handling: asyncio.Task[object] | None = None
        self._watch: asyncio.Handle | asyncio.Task[None] | None = None
        request_id.set(self._id)

    async def run(self, handler: Awaitable[None], *, outlive_caller: bool = False) -> None:
        """Await the handler and answer its errors. It is cancelled if the caller leaves."""
        self._handling = None if outlive_caller else asyncio.current_task()
        try:
            await handler
        except asyncio.CancelledError:
            if self._left and self._handling and self._handling.uncancel() == 0:
                self.status = CALLER_LEFT
            elif not self._traffic.draining:
                raise
            elif not self.status:  # The time for draining is up.
                stopped = Unavailable("the service stopped before it had the answer; try again")
                await self.reply(stopped.status, error_body(stopped))
        except Exception as error:
            self._stop_watching()
            refusal = for_caller(error)
            if not self.status:
                await self.reply(refusal.status, error_body(refusal))
        finally:
            self._stop_watching()
            self._traffic.large_bodies_bytes -= self._charged

    async def body(self) -> bytes:
        """The whole body."""
        chunks = []
        while not self._body_ended:
            chunks.append((await self.receive()).get("body", b""))
        return b"".join(chunks)

    async def reply(
        self,
        status: int,
        body: bytes,
        content_type: str = "application/json",
        headers: Iterable[tuple[bytes, bytes]] = (),
    ) -> None:
        """Send a whole answer."""
        own = [(b"content-type", content_type.encode()), (b"content-length", b"%d" % len(body))]
        await self.send(
            {"type": "http.response.start", "status": status, "headers": [*own, *headers]}
        )
        await self.send({"type": "http.response.body", "body": body})

    async def receive(self) -> Message:
        """ASGI's `receive`, which raises a `ComityError` for a body that will not be read."""
        if self._body_ended:
            return await self._receive()
        self._make_room(self._declared)
        try:
            async with asyncio.timeout_at(self._body_due):
                message = await self._receive()
        except TimeoutError:
            self._closing = True
            reason = f"the body did not arrive within {_BODY_TIMEOUT_S} s"
            raise BadInput(reason, code="body_timed_out") from None
        if message["type"] == "http.disconnect":
            raise _CallerLeft("the caller left before sending the whole body")
        self._received += len(message.get("body", b""))
        self._body_ended = not message.get("more_body", False)
        self._make_room(self._received)
        if self._body_ended and self._handling:
            self._watch = self._loop.call_later(_WATCH_AFTER_S, self._start_watching)
        return message

    async def send(self, message: Message) -> None:
        """ASGI's `send`, which adds the headers that all answers have."""
        if message["type"] == "http.response.start":
            self.status = message["status"]
            headers = [*message.get("headers", ()), (b"x-request-id", self._id.encode())]
            extra = _EXTRA_HEADERS.get(self.status)
            if extra and all(name != extra[0] for name, _ in headers):
                headers.append(extra)
            if self._much_is_unread or self._closing or self._traffic.draining:
                headers.append((b"connection", b"close"))
            message = {**message, "headers": headers}
        elif not message.get("more_body"):
            self._stop_watching()
            if self._much_is_unread:
                await self._send({**message, "more_body": True})
                await self._discard_body()
                message = {"type": "http.response.body"}
        await self._send(message)

    @property
    def _much_is_unread(self) -> bool:
        return not self._body_ended and (self._chunked or self._declared > SMALL_BODY_BYTES)

    def _make_room(self, size: int) -> None:
        if size <= SMALL_BODY_BYTES:
            return
        traffic = self._traffic
        if size > traffic.max_body_bytes:
            reason = f"the body is over the limit of {traffic.max_body_bytes:,} bytes"
            raise TooLarge(reason, code="body_too_large")
        # Only bytes that have arrived count, so a mere promise of a body takes nobody's room.
        traffic.large_bodies_bytes += self._received - self._charged
        self._charged = self._received
        if traffic.large_bodies_bytes > MAX_LARGE_BODIES_BYTES:
            raise Overloaded("too many large requests are in progress; try again shortly")

    async def _discard_body(self) -> None:
        if self.headers.get("expect", "").lower() == "100-continue" and not self._received:
            return
        with suppress(TimeoutError):
            async with asyncio.timeout(_LINGER_S):
                while (await self._receive()).get("more_body"):
                    pass

    def _start_watching(self) -> None:
        self._watch = self._loop.create_task(self._cancel_when_caller_leaves())

    def _stop_watching(self) -> None:
        if self._watch is not None:
            self._watch.cancel()
            self._watch = None

    async def _cancel_when_caller_leaves(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass
        if self._handling is not None:
            self._left = True
            self._handling.cancel()
