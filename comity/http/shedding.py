"""Repeating a full queue's 429 cheaply during a flood.

The queues alone decide that the service is overloaded. But a request that a queue refuses has been
parsed, validated and given a task first, and at thousands a second that takes the cores from the
models. So for a moment after such a refusal, the route's small requests get the same answer unread.
"""

from collections.abc import Callable
from time import monotonic

from comity.api.bodies import error_body
from comity.errors import Overloaded

_WINDOW_S = 0.1
_REFUSALS_IN_A_FLOOD = 50
_SHED_FOR_S = 0.3
_BODY = error_body(Overloaded("the service is flooded with requests; try again shortly"))
_HEAD = (
    b"HTTP/1.1 429 Too Many Requests\r\ncontent-type: application/json\r\nretry-after: 1\r\n"
    b"content-length: %d\r\nx-request-id: " % len(_BODY)
)


class LoadShedder:
    """Sheds one route's requests from when a queue refuses one during a flood.

    It stops once half of the requests in progress are answered, so the runners never go idle.
    """

    def __init__(self, record: Callable[[], None], clock: Callable[[], float] = monotonic) -> None:
        self._record, self._clock = record, clock
        self._window_ends = self._shed_until = 0.0
        self._refusals = self._in_progress = self._in_progress_at_start = 0

    @property
    def shedding(self) -> bool:
        """Whether to refuse requests unread."""
        return self._clock() < self._shed_until

    def enter(self) -> None:
        """Note a request that came in the ordinary way."""
        self._in_progress += 1

    def leave(self, status: int) -> None:
        """Note the end of such a request."""
        self._in_progress -= 1
        if status == 429 and self._count() >= _REFUSALS_IN_A_FLOOD:
            self._shed_until = self._clock() + _SHED_FOR_S
            self._in_progress_at_start = self._in_progress
        if 2 * self._in_progress <= self._in_progress_at_start:
            self._shed_until = 0.0

    def refusal(self, request_id: str) -> bytes:
        """Count a request that was shed, and give its whole HTTP response."""
        self._count()
        self._record()
        return b"%b%b\r\n\r\n%b" % (_HEAD, request_id.encode(), _BODY)

    def _count(self) -> int:
        if (now := self._clock()) > self._window_ends:
            # Half is carried over, so that a flood is not forgotten at each window's start.
            self._refusals = self._refusals // 2 if now < self._window_ends + _WINDOW_S else 0
            self._window_ends = now + _WINDOW_S
        self._refusals += 1
        return self._refusals
