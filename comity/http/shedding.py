"""Repeating a 429 cheaply during a flood.

Nothing is decided here: `serving.admission` refuses work. But a request that it refuses has been
parsed, validated and given a task first, and at thousands a second that takes the cores from the
models. So for a moment after such a refusal, requests of the same kind get it unread.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from time import monotonic

from comity.api.bodies import error_body
from comity.errors import Overloaded
from comity.serving.admission import SMALL_BODY_BYTES

# About the size of a small call, for which a queue that is full of large ones still has room.
_SMALL_CALL_BYTES = 2048
_WINDOW_S = 0.1
_REFUSALS_IN_A_FLOOD = 50
_SHED_FOR_S = 0.3
_FLOOD_LASTS_S = 2.0
# The server parses all that has arrived before it starts any of it. Without this bound, a server
# that has fallen behind would give thousands of requests the slow refusal, and never catch up.
_MAX_UNSTARTED_IN_A_FLOOD = 32
_BODY = error_body(Overloaded("the service is flooded with requests; try again shortly"))
_HEAD = (
    b"HTTP/1.1 429 Too Many Requests\r\ncontent-type: application/json\r\nretry-after: 1\r\n"
    b"content-length: %d\r\nx-request-id: " % len(_BODY)
)


class LoadShedder:
    """Sheds one kind of request from when one of them is refused during a flood.

    It stops once half of the requests in progress are answered, so the runners never go idle.
    While the flood lasts, it still sheds what arrives faster than the server can start it.
    """

    def __init__(self, record: Callable[[], None], clock: Callable[[], float] = monotonic) -> None:
        self._record, self._clock = record, clock
        self._window_ends = self._shed_until = self._flooded_until = 0.0
        self._refusals = self._unstarted = self._in_progress = self._in_progress_at_start = 0

    @property
    def flooded(self) -> bool:
        """Whether any request may be shed at present."""
        return self._clock() < self._flooded_until

    def sheds_next(self) -> bool:
        """Whether to refuse the request that is arriving, unread. Ask once for each."""
        if not self.flooded:
            return False
        if self._clock() < self._shed_until or self._unstarted >= _MAX_UNSTARTED_IN_A_FLOOD:
            return True
        self._unstarted += 1
        return False

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Surround the handling of a request that came in the ordinary way."""
        self._unstarted = 0
        self._in_progress += 1
        try:
            yield
        except Overloaded:
            if self._count() >= _REFUSALS_IN_A_FLOOD:
                self._shed_until = self._clock() + _SHED_FOR_S
                self._flooded_until = self._clock() + _FLOOD_LASTS_S
                self._in_progress_at_start = self._in_progress - 1
            raise
        finally:
            self._in_progress -= 1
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


class LoadShedders:
    """One for each route, caller and size of request, so that a flood sheds only its own kind."""

    def __init__(self, record: Callable[[str, str], None]) -> None:
        self._record = record
        self._by_path: dict[str, dict[tuple[str, bool], LoadShedder]] = {}

    def of(self, path: str, caller: str, body_bytes: int) -> LoadShedder:
        """The shedder of such requests. `record` gets the path and caller of each that it sheds."""
        shedders, kind = self._by_path.setdefault(path, {}), _kind(caller, body_bytes)
        if kind not in shedders:
            shedders[kind] = LoadShedder(partial(self._record, path, caller))
        return shedders[kind]

    def any_flooded(self, path: str) -> bool:
        """Whether it is worth finding out whose a request to that path is."""
        return any(shedder.flooded for shedder in self._by_path.get(path, {}).values())

    def shedding(self, path: str, caller: str, body_bytes: int) -> LoadShedder | None:
        """The shedder that refuses such a request now. A large body is never skipped unread."""
        shedder = self._by_path.get(path, {}).get(_kind(caller, body_bytes))
        skippable = 0 < body_bytes <= SMALL_BODY_BYTES
        return shedder if shedder and skippable and shedder.sheds_next() else None


def _kind(caller: str, body_bytes: int) -> tuple[str, bool]:
    return caller, 0 < body_bytes <= _SMALL_CALL_BYTES
