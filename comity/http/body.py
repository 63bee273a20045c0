"""Reading a request's body within limits on its size, its memory and the time that it takes."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress

from starlette.types import Message, Receive

from comity.api.bodies import most_values
from comity.errors import BadInput, ComityError, Overloaded, TooLarge
from comity.serving.admission import SMALL_BODY_BYTES, Budget, Claim, body_memory
from comity.serving.callers import current_caller
from comity.serving.metrics import CALLER_LEFT

_TIMEOUT_S = 30
# Closing on unread bytes resets the connection, and most clients then never see the refusal.
_LINGER_S = 2
# A body up to this size, as nearly every webhook's is, can use a budget's reserved room.
_PRIORITY_BYTES = 512 * 1024
_MAX_LENGTH_DIGITS = 100


class _CallerLeft(ComityError):
    status = CALLER_LEFT


def declared_size(content_length: str | bytes) -> int | None:
    """None for an absurdly long one. The HTTP parser allows any number of leading zeros."""
    return int(content_length) if len(content_length) <= _MAX_LENGTH_DIGITS else None


class RequestBody:
    """Call `release` when the request is over."""

    def __init__(
        self,
        headers: Mapping[str, str],
        receive: Receive,
        max_bytes: int,
        budget_of: Callable[[str], Budget],
    ) -> None:
        self.ended = self.timed_out = False
        self._headers, self._receive = headers, receive
        self._max_bytes, self._budget_of = max_bytes, budget_of
        self._due = asyncio.get_running_loop().time() + _TIMEOUT_S
        self._declared = declared_size(headers.get("content-length", "0"))
        self._received = self._values = 0
        self._claim: Claim | None = None

    @property
    def much_is_unread(self) -> bool:
        """Whether the connection should be closed rather than read up to its next request."""
        large = self._declared is None or self._declared > SMALL_BODY_BYTES
        return (large or "transfer-encoding" in self._headers) and not self.ended

    async def next_part(self) -> Message:
        """The next ASGI message. A `ComityError` says why the body will not be read."""
        if self._declared is None:
            raise BadInput(f"Content-Length has over {_MAX_LENGTH_DIGITS} digits")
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
        if not (self.ended and self._received <= SMALL_BODY_BYTES):
            self._values += most_values(message.get("body", b""))
        if self._received > SMALL_BODY_BYTES:
            self._claim_memory()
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
        """Give its memory back to the budget."""
        if self._claim:
            self._claim.release()

    def _claim_memory(self) -> None:
        """Only bytes that have arrived count, so a large Content-Length alone reserves nothing."""
        if self._claim is None:
            caller = current_caller.get()
            priority = 0 < (self._declared or 0) <= _PRIORITY_BYTES
            self._claim = Claim(self._budget_of(caller), caller, priority)
        try:
            # Values count only at the end, or bodies that arrive together would refuse each other.
            self._claim.resize(body_memory(self._received, self._values if self.ended else 0))
        except Overloaded:
            self.release()
            raise

    def _check_size(self, size: int) -> None:
        if size > self._max_bytes:
            reason = f"the body is over the limit of {self._max_bytes:,} bytes"
            raise TooLarge(reason, code="body_too_large")
