"""A queue bounded by tokens, which batches the work of many calls and is fair between them."""

import asyncio
import logging
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from comity.errors import ComityError, InferenceFailed, Overloaded
from comity.inference.model import ModelInfo
from comity.serving.context import RunnerContext
from comity.serving.logs import request_id
from comity.serving.runner import RunnerResult
from comity.serving.workers import Batch

# However large a call is, it counts for at most this share of the queue. So any call is accepted
# by an idle runner, and two huge ones still leave room for small ones.
_LARGEST_SHARE = 0.4
# A call that has filled this many batches goes to the back. Ordinary calls need fewer, and so are
# served in order of arrival, which keeps the slowest answers close to the median.
_BATCHES_IN_A_ROW = 4
_MIN_BATCH_TOKENS = 64

_log = logging.getLogger(__name__)


@dataclass(eq=False, slots=True)
class QueuedCall:
    """One request's items on their way through a runner."""

    future: asyncio.Future[RunnerResult]
    vector: bool
    results: list[Any]
    unanswered: int
    request_id: str | None
    queued_at: float | None
    units: deque["Unit"] = field(default_factory=deque)
    waiting_tokens: int = 0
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


class BatchingRunner(ABC):
    """A runner in this process. `score` runs on the event loop, and `work` on the pool."""

    def __init__(self, info: ModelInfo, context: RunnerContext, batch_tokens: int) -> None:
        self.name = name = info["name"]
        self.info = info
        self._pool = context.pool
        self._max_batch_tokens = batch_tokens
        self._limit = context.queue_limit(info["device"])
        self._accepted_tokens = 0
        self._calls: deque[QueuedCall] = deque()
        self._waiting_tokens = 0

        metrics = context.metrics
        metrics.tokens.labels(name).set_function(lambda: self._accepted_tokens)
        metrics.limit.labels(name).set(self._limit)
        metrics.model.labels(name, info["version"], info["device"]).set(1)
        self._wait = metrics.wait.labels(name)
        self._batch_size = metrics.batch_size.labels(name)
        self._batch_tokens = metrics.batch_tokens.labels(name)
        self._batch_duration = metrics.batch_duration.labels(name)
        self._items = metrics.items.labels(name)
        self._shed = metrics.shed.labels(name)
        self._abandoned = metrics.abandoned.labels(name)
        self._pool.add(self)

    @abstractmethod
    def estimate_tokens(self, item: Any) -> int:
        """The cost of an item, guessed without preparing it."""

    @abstractmethod
    def work(self, units: Sequence[Unit]) -> list[tuple[Unit, Any]]:
        """Do a batch, and give the results of the items that it completes.

        If it raises, each unit is tried again alone, so it must bear being repeated.
        """

    def score(self, items: Sequence[Any], *, vector: bool = False) -> asyncio.Future[RunnerResult]:
        """Queue a call, or raise `Overloaded`."""
        costs = [self.estimate_tokens(item) for item in items]
        charge = min(sum(costs), int(self._limit * _LARGEST_SHARE) + 1)
        if self._accepted_tokens + charge > self._limit:
            self._shed.inc()
            raise Overloaded(f"the {self.name} runner's queue is full; try again shortly")
        future: asyncio.Future[RunnerResult] = asyncio.get_running_loop().create_future()
        if not items:
            future.set_result(RunnerResult([], self.info))
            return future
        count = len(items)
        call = QueuedCall(future, vector, [None] * count, count, request_id.get(), time.monotonic())
        self._accepted_tokens += charge
        future.add_done_callback(partial(self._release, call, charge))
        # In order of length, so that the texts of one batch need little padding.
        order = sorted(range(count), key=costs.__getitem__, reverse=True)
        self.schedule(call, (Unit(call, index, costs[index], items[index]) for index in order))
        return future

    def schedule(self, call: QueuedCall, units: Iterable[Unit]) -> None:
        """Add to a call's work, from any thread."""
        units = list(units)
        tokens = sum(unit.tokens for unit in units)
        with self._pool.lock:
            if not call.wanted:
                return
            if not call.units:
                self._calls.append(call)
            call.units.extend(units)
            call.waiting_tokens += tokens
            self._waiting_tokens += tokens
            self._pool.wake()

    def take_batch(self, free_workers: int) -> Batch | None:
        """Fill a batch from the front of the queue. The caller holds the pool's lock."""
        share = max(-(-self._waiting_tokens // free_workers), _MIN_BATCH_TOKENS)
        room = min(self._max_batch_tokens, share)
        batch: list[Unit] = []
        while self._calls and room > 0:
            call = self._calls[0]
            if not call.wanted:
                self._drop(call)
                continue
            while call.units and room > 0:
                unit = call.units.popleft()
                batch.append(unit)
                room -= unit.tokens
                call.tokens_in_a_row += unit.tokens
                call.waiting_tokens -= unit.tokens
                self._waiting_tokens -= unit.tokens
            if not call.units:
                self._calls.popleft()
            elif call.tokens_in_a_row >= _BATCHES_IN_A_ROW * self._max_batch_tokens:
                call.tokens_in_a_row = 0
                self._calls.rotate(-1)
        return partial(self._run_batch, batch) if batch else None

    def deliver(self, results: Iterable[tuple[Unit, Any]]) -> None:
        """Store results, from any thread, and answer the calls that they complete."""
        complete = []
        with self._pool.lock:
            for unit, result in results:
                unit.call.results[unit.item] = result
                unit.call.unanswered -= 1
                if not unit.call.unanswered:
                    complete.append(unit.call)
        if complete:
            complete[0].future.get_loop().call_soon_threadsafe(self._answer, complete)

    def fail(self, unit: Unit, cause: BaseException) -> None:
        """Fail the call of a unit that cannot be done, from any thread."""
        call = unit.call
        call.failed = True
        if isinstance(cause, ComityError):
            error = cause
        else:
            fields = {"runner": self.name, "request_id": call.request_id}
            _log.error("an item could not be scored", exc_info=cause, extra=fields)
            error = InferenceFailed(f"the {self.name} model failed on one of the request's items")
        call.future.get_loop().call_soon_threadsafe(_refuse, call.future, error)

    def _run_batch(self, batch: list[Unit]) -> None:
        started = time.monotonic()
        for unit in batch:
            queued_at, unit.call.queued_at = unit.call.queued_at, None
            if queued_at is not None:
                self._wait.observe(started - queued_at)
        results = self._work_isolating_failures(batch)
        self._batch_duration.observe(time.monotonic() - started)
        self._batch_size.observe(len(batch))
        self._batch_tokens.observe(sum(unit.tokens for unit in batch))
        self.deliver(results)

    def _work_isolating_failures(self, batch: list[Unit]) -> list[tuple[Unit, Any]]:
        try:
            return self.work(batch)
        except BaseException as error:  # A panic in a Rust library is not an `Exception`.
            if len(batch) == 1:
                self.fail(batch[0], error)
                return []
        alone = (self._work_isolating_failures([unit]) for unit in batch if unit.call.wanted)
        return [result for results in alone for result in results]

    def _answer(self, calls: list[QueuedCall]) -> None:
        self._items.inc(sum(len(call.results) for call in calls))
        for call in calls:
            if not call.future.done():
                call.future.set_result(RunnerResult(call.results, self.info))

    def _release(self, call: QueuedCall, charge: int, future: asyncio.Future[RunnerResult]) -> None:
        self._accepted_tokens -= charge
        if future.cancelled():
            self._abandoned.inc()
        if call.unanswered:
            with self._pool.lock:
                self._drop(call)

    def _drop(self, call: QueuedCall) -> None:
        if call.units:
            self._calls.remove(call)
            self._waiting_tokens -= call.waiting_tokens
            call.units.clear()


def _refuse(future: asyncio.Future[RunnerResult], error: ComityError) -> None:
    if not future.done():
        future.set_exception(error)
