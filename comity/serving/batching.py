"""A queue bounded by tokens, which batches the work of many calls and is fair to callers."""

import asyncio
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from comity.errors import ComityError, InferenceFailed, Overloaded
from comity.inference.model import ModelInfo, language_for
from comity.serving.admission import Budget, Claim
from comity.serving.callers import WEBHOOKS, current_caller
from comity.serving.context import RunnerContext
from comity.serving.fair_queue import FairQueue, QueuedCall, Unit
from comity.serving.logs import request_id
from comity.serving.runner import RunnerResult
from comity.serving.workers import Batch

# However large a call is, it counts for at most this share of the queue, so two huge ones fit.
_LARGEST_SHARE = 0.4
# About 2 KB of text. Somebody is likely to be waiting for such a call.
_SMALL_CALL_TOKENS = 512
_MIN_BATCH_TOKENS = 64

_log = logging.getLogger(__name__)


class BatchingRunner(ABC):
    """A runner in this process. `score` runs on the event loop, and `work` on the pool."""

    def __init__(self, info: ModelInfo, context: RunnerContext, batch_tokens: int) -> None:
        self.name = name = info["name"]
        self.info = info
        self._pool = context.pool
        self._long_work = context.long_work
        self._max_batch_tokens = batch_tokens
        limit = context.queue_limit(info["device"])
        refusal = f"the {name} runner's queue is full; try again shortly"
        self._budget = Budget(limit, _LARGEST_SHARE, refusal)
        self._queue = FairQueue(batch_tokens)

        metrics = context.metrics
        metrics.tokens.labels(name).set_function(lambda: self._budget.used)
        metrics.limit.labels(name).set(limit)
        metrics.model.labels(name, info["version"], info["device"]).set(1)
        self._wait = metrics.wait.labels(name)
        self._batch_size = metrics.batch_size.labels(name)
        self._batch_tokens = metrics.batch_tokens.labels(name)
        self._batch_duration = metrics.batch_duration.labels(name)
        self._items = metrics.items.labels(name)
        self._shed = metrics.shed.labels(name)
        self._abandoned = metrics.abandoned.labels(name)
        self._pool.add(self.take_batch)

    @abstractmethod
    def estimate_tokens(self, item: Any) -> int:
        """The cost of an item, guessed without preparing it."""

    @abstractmethod
    def work(self, units: Sequence[Unit]) -> list[tuple[Unit, Any]]:
        """Do a batch, and give the results of the items that it completes.

        If it raises, each unit is tried again alone, so it must bear being repeated.
        """

    def begin(self, call: QueuedCall, units: list[Unit]) -> list[Unit]:
        """Do on the event loop what is quicker than a hand-off, and give the units to queue."""
        return units

    def score(
        self, items: Sequence[Any], *, vector: bool = False, language: str | None = None
    ) -> asyncio.Future[RunnerResult]:
        """Admit a call, or raise `Overloaded`."""
        future: asyncio.Future[RunnerResult] = asyncio.get_running_loop().create_future()
        if not items:  # As for incivility, whenever the tone step stops every text.
            future.set_result(RunnerResult([], self.info))
            return future
        costs = [self.estimate_tokens(item) for item in items]
        caller, small = current_caller.get(), sum(costs) <= _SMALL_CALL_TOKENS
        claim = Claim(self._budget, caller, priority=small or caller == WEBHOOKS)
        self.admit(claim, sum(costs))
        count = len(items)
        call = QueuedCall(
            future, caller, small, vector, [None] * count, count, request_id.get(), time.monotonic()
        )
        call.language = language_for(language, vector)
        # In order of length, so that the texts of one batch need little padding.
        order = sorted(range(count), key=costs.__getitem__, reverse=True)
        units = self.begin(call, [Unit(call, index, costs[index], items[index]) for index in order])
        if call.unanswered:
            future.add_done_callback(partial(self._release, call, claim))
            self.schedule(call, units)
        else:
            claim.release()
            self._answer([call])
        return future

    def admit(self, claim: Claim, amount: int) -> None:
        """Take room for a call, or count it as refused and raise `Overloaded`."""
        try:
            claim.resize(amount)
        except Overloaded:
            self._shed.inc()
            raise

    def attempt(self, unit: Unit, step: Callable[..., None], *arguments: Any) -> None:
        """Do a step of a unit outside any batch, if it is still wanted. An error fails its call."""
        try:
            if unit.call.wanted:
                step(unit, *arguments)
        except BaseException as error:
            self.fail(unit, error)

    def schedule(self, call: QueuedCall, units: Sequence[Unit]) -> None:
        """Add to a call's work, from any thread."""
        with self._pool.lock:
            if call.wanted:
                self._queue.add(call, units)
                self._pool.wake()

    def take_batch(self, free_workers: int) -> Batch | None:
        """Fill a batch from the front of the queue. The caller holds the pool's lock."""
        share = max(-(-self._queue.waiting_tokens // free_workers), _MIN_BATCH_TOKENS)
        batch = self._queue.take(min(self._max_batch_tokens, share))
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

    def _release(
        self, call: QueuedCall, claim: Claim, future: asyncio.Future[RunnerResult]
    ) -> None:
        claim.release()
        if future.cancelled():
            self._abandoned.inc()
        if call.unanswered:
            with self._pool.lock:
                self._queue.drop(call)


def _refuse(future: asyncio.Future[RunnerResult], error: ComityError) -> None:
    if not future.done():
        future.set_exception(error)
