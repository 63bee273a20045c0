"""Reading flags: a page of the queue, one flag, and the decided texts for training."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, exists, func, select, tuple_

from comity.errors import BadInput
from comity.moderation.errors import NotFound
from comity.moderation.messages import MAX_ID, REASONS, Flag, FlagPage, FlagQuery
from comity.moderation.store.schema import (
    actions,
    decisions,
    flags,
    former_ranks,
    repositories,
    scores,
)

_RANK = (flags.c.severity, flags.c.score, flags.c.id)


def filters(repository: str | None, detector: str | None) -> list[ColumnElement[bool]]:
    """The conditions for the flags of a repository and of a detector, where those are given."""
    conditions = [flags.c.repository == repository.lower()] if repository else []
    if detector:
        own = (scores.c.flag_id == flags.c.id, scores.c.detector == detector)
        conditions.append(exists().where(*own, scores.c.flagged | scores.c.confirmed))
    return conditions


def page(connection: Connection, query: FlagQuery) -> FlagPage:
    """Worst first, in the order that the flags had when the first page was read.

    A cursor holds a place in that order, and the last move before it. So neither a decision nor
    an edit meanwhile makes a flag appear twice or not at all.
    """
    chosen = select(flags).where(
        flags.c.status == query.status, *filters(query.repository, query.detector)
    )
    if query.cursor:
        last_move, below = _read_cursor(query.cursor)
    else:
        last_move, below = connection.scalar(select(func.max(former_ranks.c.id))) or 0, None
    later = former_ranks.c.id > last_move
    unmoved = chosen.where(flags.c.id.not_in(select(former_ranks.c.flag_id).where(later)))
    if below:
        unmoved = unmoved.where(tuple_(*_RANK) < below)
    worst = unmoved.order_by(*(column.desc() for column in _RANK)).limit(query.limit + 1)
    ranked = {one.id: ((one.severity, one.score, one.id), one) for one in connection.execute(worst)}
    # The first move of a flag comes last here, and has the place that it had before them all.
    moves = select(former_ranks).where(later).order_by(former_ranks.c.id.desc())
    was = {one.flag_id: (one.severity, one.score, one.flag_id) for one in connection.execute(moves)}
    for one in connection.execute(chosen.where(flags.c.id.in_(was))) if was else ():
        if below is None or was[one.id] < below:
            ranked[one.id] = (was[one.id], one)
    shown = sorted(ranked.values(), reverse=True)[: query.limit]
    cursor = "_".join(map(repr, (last_move, *shown[-1][0]))) if len(ranked) > len(shown) else None
    return {"flags": _described(connection, [one for _, one in shown]), "next": cursor}


def row(connection: Connection, flag_id: int) -> Row[Any]:
    """A flag as it is stored."""
    found = connection.execute(select(flags).where(flags.c.id == flag_id)).first()
    if found is None:
        raise NotFound(f"there is no flag {flag_id}")
    return found


def one(connection: Connection, flag_id: int) -> Flag:
    """A flag as the API gives it."""
    return _described(connection, [row(connection, flag_id)])[0]


def labelled(connection: Connection, repository: str | None) -> Iterator[dict[str, Any]]:
    """Each decided post that has its text: `text`, `thread`, `visibility`, and 1 or 0 by reason."""
    seen = {
        (one.platform, one.name): one.visibility for one in connection.execute(select(repositories))
    }
    of_flag = (flags.c.id, flags.c.texts, flags.c.thread_key, flags.c.repository, flags.c.source)
    query = (
        select(*of_flag, scores.c.detector, scores.c.confirmed)
        .join(scores)
        .where(flags.c.texts.is_not(None), scores.c.confirmed.is_not(None))
        .where(*filters(repository, None))
        .order_by(flags.c.id)
    )
    rows = connection.execute(query.execution_options(yield_per=500))
    for _, group in groupby(rows, key=lambda one: one.id):
        said = list(group)
        flag, source = said[0], said[0].source
        marks = {source.get("visibility"), seen.get((source.get("platform"), flag.repository))}
        if (source.get("event") or "").startswith("confidential_"):
            marks.add("confidential")
        visibility = next(
            (m for m in ("confidential", "private", "public") if m in marks), "unknown"
        )
        post = {"text": _joined(flag.texts), "thread": flag.thread_key, "visibility": visibility}
        yield post | {one.detector: int(one.confirmed) for one in said}


def _joined(texts: Mapping[str, str] | None) -> str | None:
    return "\n\n".join(texts.values()) if texts else None


def _read_cursor(cursor: str) -> tuple[int, tuple[float, float, int]]:
    try:
        move, severity, score, flag_id = cursor.split("_")
        ids, scored = (int(move), int(flag_id)), (float(severity), float(score))
        if all(map(math.isfinite, scored)) and all(0 <= one <= MAX_ID for one in ids):
            return ids[0], (*scored, ids[1])
    except ValueError:
        pass
    raise BadInput("cursor must be the `next` of an earlier page")


def _described(connection: Connection, rows: Sequence[Row[Any]]) -> list[Flag]:
    def by_flag(table: Table) -> dict[int, list[Row[Any]]]:
        query = select(table).where(table.c.flag_id.in_([flag.id for flag in rows]))
        groups = defaultdict(list)
        for found in connection.execute(query.order_by(*table.primary_key)):
            groups[found.flag_id].append(found)
        return groups

    parts = [by_flag(table) for table in (scores, decisions, actions)]
    return [_describe(flag, *(part[flag.id] for part in parts)) for flag in rows]


def _describe(
    flag: Row[Any],
    scored: Sequence[Row[Any]],
    decided: Sequence[Row[Any]],
    acted: Sequence[Row[Any]],
) -> Flag:
    """`offered` and `replies` depend on the service's settings, and are left for it to fill."""
    flagged = {one.detector for one in scored if one.flagged}
    detectors = [name for name in REASONS if name in flagged]
    return {
        "id": flag.id,
        "status": flag.status,
        "decision": flag.decision,
        "origin": flag.origin,
        "revision": flag.revision,
        "created_at": flag.created_at,
        "text": _joined(flag.texts),
        "texts": flag.texts,
        "current_texts": flag.current_texts,
        "edited": flag.edited,
        "quoted_abuse": flag.quoted_abuse,
        "scanned": flag.scanned,
        "source": flag.source,
        "severity": flag.severity,
        "score": flag.score,
        "detectors": detectors,
        "labels": [REASONS[name] for name in detectors],
        "results": flag.results,
        "models": {one.detector: one.model for one in scored if one.model},
        "decisions": [
            {
                "decision": one.decision,
                "detectors": one.detectors,
                "moderator": one.moderator,
                "decided_at": one.decided_at,
                "revision": one.revision,
            }
            for one in decided
        ],
        "actions": [
            {
                "action": one.action,
                "reply": one.name or None,
                "state": one.state,
                "moderator": one.moderator,
                "error": one.error,
            }
            for one in acted
        ],
        "offered": [],
        "replies": {},
    }
