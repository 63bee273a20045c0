"""A bound on the memory of requests that have not reached a queue yet."""

from comity.api.limits import MAX_BODY_BYTES
from comity.errors import Overloaded

SMALL_BODY_BYTES = 64 * 1024
_MAX_BYTES = 8 * MAX_BODY_BYTES


class BodyBudget:
    """The bytes that one protocol's bodies over `SMALL_BODY_BYTES` may hold at once."""

    def __init__(self) -> None:
        self.used = 0

    def take(self, size: int) -> None:
        """Count that many more bytes, or raise `Overloaded` and count none."""
        if self.used + size > _MAX_BYTES:
            raise Overloaded("too many large requests are in progress; try again shortly")
        self.used += size

    def release(self, size: int) -> None:
        """Give back what was taken."""
        self.used -= size
