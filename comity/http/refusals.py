"""Making a flood cheap: its requests are refused unparsed, and only so fast.

Nothing is decided here: `serving.admission` refuses work. Its answer to a caller seldom changes
before one of that caller's requests has finished, so until then the same answer is repeated.
"""

from time import monotonic

from comity.serving.admission import SMALL_BODY_BYTES

_REMEMBERED_S = 0.05
# About the size of a small call, for which a queue that is full of large ones still has room.
_SMALL_CALL_BYTES = 2048
# This many take about a fifth of a core.
_REFUSALS_PER_S = 1000
_BURST_S = 1
_LONGEST_DELAY_S = 10

Kind = tuple[str, str, bool] | None


def kind_of(path: str, caller: str, body_bytes: int) -> Kind:
    """Requests of one kind share a fate. A body that is too large to skip unread has no kind."""
    skippable = 0 < body_bytes <= SMALL_BODY_BYTES
    return (path, caller, body_bytes <= _SMALL_CALL_BYTES) if skippable else None


class RecentRefusals:
    """A set of kinds, each of which leaves it by itself after a moment."""

    def __init__(self) -> None:
        self._until: dict[Kind, float] = {}
        self._latest = 0.0

    def add(self, kind: Kind) -> None:
        if kind:
            self._until[kind] = self._latest = monotonic() + _REMEMBERED_S

    def discard(self, kind: Kind) -> None:
        self._until.pop(kind, None)

    def __contains__(self, kind: Kind) -> bool:
        return monotonic() < self._until.get(kind, 0)

    def __bool__(self) -> bool:
        return monotonic() < self._latest


class RefusalPace:
    """Holds back refusals beyond a rate. A connection sends nothing more until it has its answer.

    Otherwise callers that retry at once would take the time of the models and of the probes.
    """

    def __init__(self) -> None:
        self._due = 0.0

    def delay_s(self, body_bytes: int) -> float:
        """How long one more refusal waits. One that would hold a large body in memory does not."""
        if body_bytes > _SMALL_CALL_BYTES:
            return 0
        now = monotonic()
        self._due = max(self._due, now - _BURST_S) + 1 / _REFUSALS_PER_S
        self._due = min(self._due, now + _LONGEST_DELAY_S)
        return max(self._due - now, 0)
