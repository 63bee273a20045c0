"""Doing the outbox's jobs. Every gateway runs a worker, and any of them may take any job."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Mapping
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection

from comity.errors import ComityError
from comity.moderation.errors import SlowDown
from comity.moderation.messages import JobKind
from comity.moderation.store import outbox
from comity.moderation.store.asynchronous import AsyncDatabase
from comity.moderation.store.database import DatabaseUnavailable
from comity.moderation.store.outbox import Job

Effect = Callable[[Connection], None]
"""What a job leads to. It is committed together with the job's removal, and so only once."""
Handler = Callable[[dict[str, Any]], Awaitable[Effect | None]]

# Each kind has its own room, so that a callback that hangs holds up no scoring, and a burst of
# labels no moderator. GitHub asks for one write at a time.
_AT_ONCE: dict[JobKind, int] = {"score": 16, "callback": 16, "label": 1, "action": 1, "notify": 1}
_POLL_S = 1.0
# Under load, this pause lets one transaction claim many jobs.
_BETWEEN_CLAIMS_S = 0.05
_RENEW_EVERY_S = outbox.LEASE.total_seconds() / 5
_STOPPING_S = 3.0

_log = logging.getLogger("comity.review")


class Worker:
    """A job is done at least once: a gateway may die between the work and the record of it."""

    def __init__(self, database: AsyncDatabase, handlers: Mapping[JobKind, Handler]) -> None:
        self._database, self._handlers = database, handlers
        self._running: dict[asyncio.Task[None], Job] = {}
        self._woken = asyncio.Event()
        self._renewed_at = 0.0
        self._paused_until = dict.fromkeys(handlers, 0.0)

    def resume(self) -> None:
        """End the pauses that receivers have asked for."""
        self._paused_until = dict.fromkeys(self._handlers, 0.0)

    def wake(self) -> None:
        """Look for jobs now, rather than at the next poll."""
        self._woken.set()

    async def run(self) -> None:
        """Work until cancelled. Then let short jobs end, and hand the others back."""
        try:
            while True:
                self._woken.clear()
                await self._start_due_jobs()
                await asyncio.sleep(_BETWEEN_CLAIMS_S)
                with suppress(TimeoutError):
                    async with asyncio.timeout(_POLL_S):
                        await self._woken.wait()
        finally:
            await self._stop()

    async def _start_due_jobs(self) -> None:
        held = list(self._running.values())
        busy = Counter(job.kind for job in held)
        room = {
            kind: _AT_ONCE[kind] - busy[kind]
            for kind, until in self._paused_until.items()
            if until <= time.monotonic()
        }
        renewing = time.monotonic() - self._renewed_at > _RENEW_EVERY_S
        try:
            claimed = await self._database.write(_claim, room, held if renewing else ())
        except DatabaseUnavailable:
            return
        except Exception:
            _log.exception("jobs could not be claimed")
            return
        if renewing:
            self._renewed_at = time.monotonic()
        for job in claimed:
            task = asyncio.create_task(self._attempt(job))
            self._running[task] = job
            task.add_done_callback(self._forget)

    def _forget(self, task: asyncio.Task[None]) -> None:
        del self._running[task]
        self.wake()

    async def _attempt(self, job: Job) -> None:
        try:
            effect = await self._handlers[job.kind](job.payload)
            await self._database.write_in_background(_finish, job, effect)
        except Exception as error:
            known = isinstance(error, ComityError)
            reason = str(error) if known else f"it failed unexpectedly ({type(error).__name__})"
            fields = {"job": job.id, "kind": job.kind, "attempts": job.attempts, "error": reason}
            _log.warning("a job failed and will be retried", extra=fields, exc_info=not known)
            pause_s = outbox.pause_after(job, getattr(error, "retry_after_seconds", 0.0))
            if isinstance(error, SlowDown):
                until = max(self._paused_until[job.kind], time.monotonic() + pause_s)
                self._paused_until[job.kind] = until
            with suppress(DatabaseUnavailable):  # Its lease will lapse instead.
                await self._database.write_in_background(outbox.postpone, job, reason, pause_s)

    async def _stop(self) -> None:
        if self._running:
            await asyncio.wait(self._running, timeout=_STOPPING_S)
        if unfinished := dict(self._running):
            for task in unfinished:
                task.cancel()
            await asyncio.wait(unfinished)
            with suppress(DatabaseUnavailable):
                await self._database.write(outbox.release, list(unfinished.values()))


def _claim(connection: Connection, room: Mapping[JobKind, int], held: Collection[Job]) -> list[Job]:
    if held:
        outbox.renew(connection, held)
    return [
        job for kind, free in room.items() if free for job in outbox.claim(connection, kind, free)
    ]


def _finish(connection: Connection, job: Job, effect: Effect | None) -> None:
    if outbox.finish(connection, job) and effect is not None:
        effect(connection)
