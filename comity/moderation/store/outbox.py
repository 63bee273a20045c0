"""The jobs that are still to do, and the leases by which gateways share them."""

import random
import secrets
from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, case, exists, func, select, tuple_

from comity.moderation.messages import FailingJob, FailingJobs, JobKind
from comity.moderation.store.schema import jobs, now

LEASE = timedelta(seconds=10)
"""A job whose gateway has not renewed it for this long is taken by another."""

_MAX_PAUSE_S = 300
_LISTED = 100
_IS_FAILING = jobs.c.attempts >= 3

_earlier = jobs.alias("earlier")
_waiting = jobs.alias("waiting")
# It runs many times a second, so it is built only once.
_CLAIM = (
    jobs.update()
    .where(
        jobs.c.id.in_(
            select(_waiting.c.id)
            .where(_waiting.c.kind == bindparam("of_kind"), _waiting.c.due_at <= bindparam("now"))
            .where(
                ~exists().where(
                    _earlier.c.subject == _waiting.c.subject,
                    _earlier.c.kind == _waiting.c.kind,
                    _earlier.c.id < _waiting.c.id,
                )
            )
            .order_by(_waiting.c.due_at)
            .limit(bindparam("count"))
        )
    )
    .values(lease=bindparam("token"), due_at=bindparam("until"), attempts=jobs.c.attempts + 1)
    .returning(jobs.c.id, jobs.c.kind, jobs.c.payload, jobs.c.attempts, jobs.c.lease)
)


class Job(NamedTuple):
    """A job that this gateway holds. `attempts` includes the present one."""

    id: int
    kind: JobKind
    payload: dict[str, Any]
    attempts: int
    lease: str


def add(connection: Connection, kind: JobKind, subject: str, payload: Mapping[str, Any]) -> None:
    """Queue a job behind those of its kind and subject. Every payload has its post's `source`."""
    author = payload["source"].get("author")
    row = {"kind": kind, "subject": subject, "payload": payload, "attempts": 0}
    times = {"due_at": now(), "created_at": now()}
    connection.execute(jobs.insert(), {**row, **times, "author": author and author.lower()})


def replace(
    connection: Connection, kind: JobKind, subject: str, payload: Mapping[str, Any]
) -> None:
    """As `add`, for a job that makes earlier ones pointless. One in progress still ends first."""
    waiting = (jobs.c.subject == subject, jobs.c.kind == kind, jobs.c.lease.is_(None))
    connection.execute(jobs.delete().where(*waiting))
    add(connection, kind, subject, payload)


def claim(connection: Connection, kind: JobKind, count: int) -> list[Job]:
    """Lease up to `count` jobs that are due, each the first of its subject."""
    moment, token = now(), secrets.token_hex(8)
    values = {"of_kind": kind, "count": count, "token": token}
    rows = connection.execute(_CLAIM, {**values, "now": moment, "until": moment + LEASE})
    return sorted((Job(*row) for row in rows), key=lambda job: job.id)


def renew(connection: Connection, held: Collection[Job]) -> None:
    """Extend the leases."""
    connection.execute(jobs.update().where(_still_held(held)).values(due_at=now() + LEASE))


def release(connection: Connection, held: Collection[Job]) -> None:
    """Give up unfinished jobs, so that another gateway need not wait for their leases."""
    connection.execute(jobs.update().where(_still_held(held)).values(due_at=now(), lease=None))


def finish(connection: Connection, job: Job) -> bool:
    """Remove a job. False means that it was taken over or erased, and its result must not count."""
    held = (jobs.c.id == job.id, jobs.c.lease == job.lease)
    return connection.execute(jobs.delete().where(*held)).rowcount == 1


def postpone(connection: Connection, job: Job, error: str) -> None:
    """Schedule the next attempt. The pause doubles from about a second, up to five minutes."""
    pause_s = min(2 ** (job.attempts - 1), _MAX_PAUSE_S) * random.uniform(0.75, 1)
    values = {"due_at": now() + timedelta(seconds=pause_s), "lease": None, "error": error}
    connection.execute(jobs.update().where(_still_held([job])).values(values))


def counts(connection: Connection) -> dict[str, tuple[int, int]]:
    """For each kind that has jobs: how many there are, and how many of them keep failing."""
    query = select(jobs.c.kind, func.count(), func.count(case((_IS_FAILING, 1))))
    rows = connection.execute(query.group_by(jobs.c.kind))
    return {kind: (pending, failing) for kind, pending, failing in rows}


def failing(connection: Connection) -> FailingJobs:
    """The oldest of the jobs that keep failing, without any post's text."""
    rows = connection.execute(select(jobs).where(_IS_FAILING).order_by(jobs.c.id).limit(_LISTED))
    listed: list[FailingJob] = [
        {
            "id": row.id,
            "kind": row.kind,
            "repository": row.payload["source"].get("repository"),
            "url": row.payload["source"].get("url"),
            "attempts": row.attempts,
            "error": row.error,
            "created_at": row.created_at,
            "next_attempt_at": row.due_at,
        }
        for row in rows
    ]
    return {"jobs": listed, "total": sum(count for _, count in counts(connection).values())}


def retry(connection: Connection, ids: Sequence[int] | None) -> int:
    """Make these jobs due now, or without `ids` all that wait. Gives how many there were."""
    query = jobs.update().where(jobs.c.lease.is_(None)).values(due_at=now())
    return connection.execute(query if ids is None else query.where(jobs.c.id.in_(ids))).rowcount


def discard(connection: Connection, ids: Sequence[int]) -> int:
    """Give up on these jobs, if they keep failing. Gives how many there were."""
    return connection.execute(jobs.delete().where(jobs.c.id.in_(ids), _IS_FAILING)).rowcount


def _still_held(held: Collection[Job]) -> ColumnElement[bool]:
    return tuple_(jobs.c.id, jobs.c.lease).in_([(job.id, job.lease) for job in held])
