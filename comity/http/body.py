"""Reading a request's body within limits on its size and on the time that it takes."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress

from starlette.types import Message, Receive

from comity.errors import BadInput, ComityError, TooLarge
from comity.serving.budget import SMALL_BODY_BYTES, BodyBudget
from comity.serving.metrics import CALLER_LEFT

_TIMEOUT_S = 30
# Closing on unread bytes resets the connection, and most clients then never see the refusal.
_LINGER_S = 2


class _CallerLeft(ComityError):
    status = CALLER_LEFT


class RequestBody:
    """Call `release` when the request is over."""

    def __init__(
        self, headers: Mapping[str, str], receive: Receive, max_bytes: int, budget: BodyBudget
    ) -> None:
        self.ended = self.timed_out = False
        self._headers, self._receive = headers, receive
        self._max_bytes, self._budget = max_bytes, budget
        self._due = asyncio.get_running_loop().time() + _TIMEOUT_S
        self._declared = int(headers.get("content-length", 0))
        self._received = self._charged = 0

    @property
    def much_is_unread(self) -> bool:
        """Whether the connection should be closed rather than read up to its next request."""
        large = self._declared > SMALL_BODY_BYTES or "transfer-encoding" in self._headers
        return large and not self.ended

    async def next_part(self) -> Message:
        """The next ASGI message. A `ComityError` says why the body will not be read."""
        self._check_size(self._declared)
        try:
            async with asyncio.timeout_at(self._due):
                message = await self._receive()
        except TimeoutError:
            self.timed_out = True
            reason = f"the body did not arrive within {_TIMEOUT_S} s"
            raise BadInput(reason, code="body_timed_out") from None
        if message["type"] == "http.disconnect":
            raise _CallerLeft("the caller left before sending the whole body")
        self._received += len(message.get("body", b""))
        self.ended = not message.get("more_body", False)
        self._check_size(self._received)
        # Only bytes that have arrived count, so a large Content-Length alone reserves nothing.
        if self._received > SMALL_BODY_BYTES:
            self._budget.take(self._received - self._charged)
            self._charged = self._received
        return message

    async def discard(self) -> None:
        """Read on for a moment, so that the caller gets to read a refusal."""
        if self._headers.get("expect", "").lower() == "100-continue" and not self._received:
            return
        with suppress(TimeoutError):
            async with asyncio.timeout(_LINGER_S):
                while (await self._receive()).get("more_body"):
                    pass

    def release(self) -> None:
        """Give the bytes back to the budget."""
        self._budget.release(self._charged)

    def _check_size(self, size: int) -> None:
        if size > self._max_bytes:
            reason = f"the body is over the limit of {self._max_bytes:,} bytes"
            raise TooLarge(reason, code="body_too_large")
