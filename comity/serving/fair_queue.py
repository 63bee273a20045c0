"""The order in which a runner's waiting work is done."""

import asyncio
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from comity.serving.callers import WEBHOOKS
from comity.serving.runner import RunnerResult

# Webhooks get this many tokens for each of a key's, and small calls for each of a large one's.
_PRIORITY_WEIGHT = 4
# A call that has filled this many batches goes to the back. Ordinary calls need fewer, and so are
# served in order of arrival, which keeps the slowest answers close to the median.
_BATCHES_IN_A_ROW = 4


@dataclass(eq=False, slots=True)
class QueuedCall:
    """One request's items on their way through a runner."""

    future: asyncio.Future[RunnerResult]
    caller: str
    small: bool
    vector: bool
    results: list[Any]
    unanswered: int
    request_id: str | None
    queued_at: float | None
    language: str | None = None
    units: deque["Unit"] = field(default_factory=deque)
    tokens_in_a_row: int = 0
    failed: bool = False

    @property
    def wanted(self) -> bool:
        """Whether anybody still waits for its results."""
        return not (self.failed or self.future.done())


class Unit(NamedTuple):
    """The smallest part of a call that can be scheduled: item `item`, or a part of it."""

    call: QueuedCall
    item: int
    tokens: int
    content: Any


@dataclass(slots=True)
class _Waiting:
    """One caller's calls. `lead` is the tokens by which its small ones have passed the large."""

    small: deque[QueuedCall] = field(default_factory=deque)
    large: deque[QueuedCall] = field(default_factory=deque)
    lead: int = 0

    def like(self, call: QueuedCall) -> deque[QueuedCall]:
        return self.small if call.small else self.large


class FairQueue:
    """Start-time fair queueing by caller, with each caller's small calls before its large ones.

    The caller that has been served the fewest tokens goes next. One that was idle starts level
    with the least served, so it is next, but has saved up nothing. Use it under one lock.
    """

    def __init__(self, batch_tokens: int) -> None:
        self.waiting_tokens = 0
        self._batch_tokens = batch_tokens
        self._waiting: dict[str, _Waiting] = {}
        self._served: dict[str, float] = {}
        self._least_served = 0.0
        self._ended_early = False

    def add(self, call: QueuedCall, units: Sequence[Unit]) -> None:
        """Add at least one unit to a call's work."""
        caller = call.caller
        if caller not in self._waiting:
            self._waiting[caller] = _Waiting()
            self._served[caller] = max(self._served.get(caller, 0), self._least_served)
        if not call.units:
            self._waiting[caller].like(call).append(call)
        call.units.extend(units)
        self.waiting_tokens += sum(unit.tokens for unit in units)

    def take(self, room: int) -> list[Unit]:
        """The next units, until they have `room` tokens."""
        batch: list[Unit] = []
        may_end_early, self._ended_early = not self._ended_early, False
        while self._waiting and room > 0:
            call = self._next_call()
            if not call.wanted:
                self.drop(call)
            elif batch and batch[0].call.small and not call.small and may_end_early:
                # Small calls are answered sooner in a batch of their own. Every other batch is
                # still filled, or a trickle of them would keep a GPU's batches nearly empty.
                self._ended_early = True
                break
            else:
                taken = 0
                while call.units and taken < room:
                    batch.append(call.units.popleft())
                    taken += batch[-1].tokens
                room -= taken
                self._count(call, taken)
        return batch

    def drop(self, call: QueuedCall) -> None:
        """Forget the rest of a call's work."""
        if call.units:
            self.waiting_tokens -= sum(unit.tokens for unit in call.units)
            call.units.clear()
            self._remove(call)

    def _next_call(self) -> QueuedCall:
        caller = min(self._waiting, key=lambda c: (self._served[c], not self._waiting[c].small))
        waiting = self._waiting[caller]
        large_is_due = waiting.large and waiting.lead >= _PRIORITY_WEIGHT * self._batch_tokens
        return waiting.large[0] if large_is_due or not waiting.small else waiting.small[0]

    def _count(self, call: QueuedCall, tokens: int) -> None:
        self.waiting_tokens -= tokens
        # A long text comes back in pieces, which are counted then.
        tokens = min(tokens, 2 * self._batch_tokens)
        self._least_served = self._served[call.caller]
        self._served[call.caller] += tokens / (_PRIORITY_WEIGHT if call.caller == WEBHOOKS else 1)
        waiting = self._waiting[call.caller]
        if not call.small:
            waiting.lead = max(waiting.lead - _PRIORITY_WEIGHT * tokens, 0)
        elif waiting.large:
            waiting.lead += tokens
        call.tokens_in_a_row += tokens
        if not call.units:
            self._remove(call)
        elif call.tokens_in_a_row >= _BATCHES_IN_A_ROW * self._batch_tokens:
            call.tokens_in_a_row = 0
            waiting.like(call).rotate(-1)

    def _remove(self, call: QueuedCall) -> None:
        waiting = self._waiting[call.caller]
        waiting.like(call).remove(call)
        if not (waiting.small or waiting.large):
            del self._waiting[call.caller]
        if not self._waiting:
            self._served.clear()
            self._least_served = 0
