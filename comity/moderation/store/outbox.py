"""The jobs that are still to do, and the leases by which gateways share them."""

import random
import secrets
from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, bindparam, case, exists, func, select, tuple_

from comity.moderation.messages import FailingJob, FailingJobs, JobKind
from comity.moderation.store.schema import jobs, now

LEASE = timedelta(seconds=10)
"""A job whose gateway has not renewed it for this long is taken by another."""

_MAX_PAUSE_S = 300
_MAX_ASKED_PAUSE_S = 86_400
_LISTED = 100
_IS_FAILING = jobs.c.attempts >= 3

_earlier = jobs.alias("earlier")
# It runs many times a second, so it is built only once.
_DUE = (
    select(jobs.c.id, jobs.c.payload, jobs.c.attempts)
    .where(jobs.c.kind == bindparam("of_kind"), jobs.c.due_at <= bindparam("now"))
    .where(
        ~exists().where(
            _earlier.c.subject == jobs.c.subject,
            _earlier.c.kind == jobs.c.kind,
            _earlier.c.id < jobs.c.id,
        )
    )
    .order_by(jobs.c.due_at)
    .limit(bindparam("count"))
)


class Job(NamedTuple):
    """A job that this gateway holds. `attempts` includes the present one."""

    id: int
    kind: JobKind
    payload: dict[str, Any]
    attempts: int
    lease: str


def add(
    connection: Connection,
    kind: JobKind,
    subject: str,
    payload: Mapping[str, Any],
    delay: timedelta = timedelta(),
) -> None:
    """Queue a job behind those of its kind and subject. It is erased with its `source`'s author."""
    author = payload.get("source", {}).get("author")
    row = {"kind": kind, "subject": subject, "payload": payload, "attempts": 0}
    times = {"due_at": now() + delay, "created_at": now()}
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
    rows = connection.execute(_DUE, {"of_kind": kind, "count": count, "now": moment}).all()
    if rows:
        leased = jobs.update().values(lease=token, due_at=moment + LEASE)
        chosen = jobs.c.id.in_([row.id for row in rows])
        connection.execute(leased.where(chosen).values(attempts=jobs.c.attempts + 1))
    return sorted(Job(row.id, kind, row.payload, row.attempts + 1, token) for row in rows)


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


def pause_after(job: Job, asked_s: float = 0.0) -> float:
    """It doubles from about a second up to five minutes, unless a longer one was asked for."""
    doubled = min(2 ** (job.attempts - 1), _MAX_PAUSE_S) * random.uniform(0.75, 1)
    return max(doubled, min(asked_s, _MAX_ASKED_PAUSE_S))


def postpone(connection: Connection, job: Job, error: str, pause_s: float) -> None:
    """Schedule the next attempt."""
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
            "flag_id": row.payload.get("flag_id"),
            "repository": row.payload.get("source", {}).get("repository"),
            "url": row.payload.get("source", {}).get("url"),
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


def discard(connection: Connection, ids: Sequence[int]) -> Sequence[Row[Any]]:
    """Give up on these jobs, if they keep failing, and give their rows."""
    chosen = (jobs.c.id.in_(ids), _IS_FAILING)
    rows = connection.execute(select(jobs).where(*chosen)).all()
    connection.execute(jobs.delete().where(*chosen))
    return rows


def _still_held(held: Collection[Job]) -> ColumnElement[bool]:
    return tuple_(jobs.c.id, jobs.c.lease).in_([(job.id, job.lease) for job in held])
