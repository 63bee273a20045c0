"""One HTTP request and its answer: common headers, errors, and no work for a caller who left."""

import asyncio
from collections.abc import Awaitable, Iterable

from starlette.types import Message, Receive, Scope, Send

from comity.api.bodies import error_body
from comity.errors import Unavailable
from comity.http.body import RequestBody, Traffic
from comity.serving.logs import begin_request, for_caller
from comity.serving.metrics import CALLER_LEFT

# Watching for a disconnect costs a task, so it starts only when a request has taken this long.
_WATCH_AFTER_S = 0.05
_EXTRA_HEADERS = {
    401: (b"www-authenticate", b"Bearer"),
    429: (b"retry-after", b"1"),
    503: (b"retry-after", b"1"),
}


class Exchange:
    """Stands between the server and a handler, which uses its `receive` and `send`."""

    def __init__(self, scope: Scope, receive: Receive, send: Send, traffic: Traffic) -> None:
        self.headers = {
            name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]
        }
        self.status = 0
        self._receive, self._send, self._traffic = receive, send, traffic
        self._id = begin_request(self.headers.get("x-request-id"))
        self._loop = asyncio.get_running_loop()
        self._body = RequestBody(self.headers, receive, traffic)
        self._left = False
        self._handling: asyncio.Task[object] | None = None
        self._watch: asyncio.Handle | asyncio.Task[None] | None = None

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
            self._body.release()

    async def body(self) -> bytes:
        """The whole body."""
        chunks = []
        while not self._body.ended:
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
        if self._body.ended:
            return await self._receive()
        message = await self._body.next_part()
        if self._body.ended and self._handling:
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
            if self._body.much_is_unread or self._body.timed_out or self._traffic.draining:
                headers.append((b"connection", b"close"))
            message = {**message, "headers": headers}
        elif not message.get("more_body"):
            self._stop_watching()
            if self._body.much_is_unread:
                await self._send({**message, "more_body": True})
                await self._body.discard()
                message = {"type": "http.response.body"}
        await self._send(message)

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
