"""Reading a request's body within limits on its size, its memory and the time that it takes."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from starlette.types import Message, Receive

from comity.api.bodies import most_values
from comity.api.limits import MAX_BODY_BYTES
from comity.errors import BadInput, ComityError, Overloaded, TooLarge
from comity.serving.admission import (
    BODY_TIMEOUT_S,
    SMALL_BODY_BYTES,
    Budget,
    Claim,
    body_budget,
    body_memory,
)
from comity.serving.callers import UNAUTHENTICATED, current_caller
from comity.serving.metrics import CALLER_LEFT

# Closing on unread bytes resets the connection, and most clients then never see the refusal.
_LINGER_S = 2
# A body up to this size, as nearly every webhook's is, can use a budget's reserved room.
_PRIORITY_BYTES = 512 * 1024
_MAX_LENGTH_DIGITS = 100


def declared_size(content_length: str | bytes) -> int | None:
    """None for an absurdly long one. The HTTP parser allows any number of leading zeros."""
    return int(content_length) if len(content_length) <= _MAX_LENGTH_DIGITS else None


@dataclass
class Traffic:
    """What the requests of one server share."""

    max_body_bytes: int = MAX_BODY_BYTES
    bodies: Budget = field(default_factory=body_budget)
    unauthenticated_bodies: Budget = field(default_factory=lambda: body_budget(authenticated=False))
    unauthenticated_uploads: dict["RequestBody", None] = field(default_factory=dict)
    """Those of the bodies in that budget that are still arriving, the oldest first."""
    draining: bool = False


class RequestBody:
    """Call `release` when the request is over."""

    def __init__(self, headers: Mapping[str, str], receive: Receive, traffic: Traffic) -> None:
        self.ended = self.timed_out = self._evicted = False
        self._headers, self._receive, self._traffic = headers, receive, traffic
        self._waiting: asyncio.Timeout | None = None
        self._due = asyncio.get_running_loop().time() + BODY_TIMEOUT_S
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
            async with asyncio.timeout_at(self._due) as self._waiting:
                message = await self._receive()
        except TimeoutError:
            self.timed_out = True
        finally:
            self._waiting = None
        if self._evicted:
            raise Overloaded("too many large requests are arriving, and this was the slowest")
        if self.timed_out:
            reason = f"the body did not arrive within {BODY_TIMEOUT_S} s"
            raise BadInput(reason, code="body_timed_out")
        if message["type"] == "http.disconnect":
            raise ComityError("the caller left before sending the whole body", status=CALLER_LEFT)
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
            self._traffic.unauthenticated_uploads.pop(self, None)

    def _claim_memory(self) -> None:
        """Only bytes that have arrived count, so a large Content-Length alone reserves nothing."""
        uploads = self._traffic.unauthenticated_uploads
        if self._claim is None:
            caller, budget = current_caller.get(), self._traffic.bodies
            if caller == UNAUTHENTICATED:
                budget, uploads[self] = self._traffic.unauthenticated_bodies, None
            self._claim = Claim(budget, caller, 0 < (self._declared or 0) <= _PRIORITY_BYTES)
        # Values count only at the end, or bodies that arrive together would refuse each other.
        memory = body_memory(self._received, self._values if self.ended else 0)
        while True:
            try:
                self._claim.resize(memory)
                break
            except Overloaded:
                # A webhook's signature cannot be checked until all of it is here. So the oldest
                # upload gives way, or a stranger's stalled ones would keep webhooks out.
                oldest = next(iter(uploads), self)
                if self not in uploads or oldest is self:
                    self.release()
                    raise
                oldest._evict()
        if self.ended:
            uploads.pop(self, None)

    def _evict(self) -> None:
        self.release()
        self._evicted, self._due = True, 0
        if self._waiting and not self._waiting.expired():
            self._waiting.reschedule(0)

    def _check_size(self, size: int) -> None:
        if size > (limit := self._traffic.max_body_bytes):
            reason = f"the body is over the limit of {limit:,} bytes"
            raise TooLarge(reason, code="body_too_large")
