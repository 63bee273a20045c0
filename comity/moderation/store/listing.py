"""Reading flags: a page of the queue, one flag, and the decided texts for training."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, exists, func, select, tuple_

from comity.errors import BadInput
from comity.moderation.errors import NotFound
from comity.moderation.messages import MAX_ID, REASONS, Action, Decision, Flag, FlagPage, FlagQuery
from comity.moderation.store import schema
from comity.moderation.store.schema import flags, former_ranks, scores

_RANK = (flags.c.severity, flags.c.score, flags.c.id)
_MOST_HIDDEN_FIRST = ("confidential", "private", "public")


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
    known = connection.execute(select(schema.repositories))
    seen = {(one.platform, one.name): one.visibility for one in known}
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
        visibility = next((mark for mark in _MOST_HIDDEN_FIRST if mark in marks), "unknown")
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

    scored, decided, acted = map(by_flag, (scores, schema.decisions, schema.actions))

    def describe(flag: Row[Any]) -> Any:
        flagged = {one.detector for one in scored[flag.id] if one.flagged}
        detectors = [name for name in REASONS if name in flagged]
        return _fields(flag, Flag) | {
            "text": _joined(flag.texts),
            "detectors": detectors,
            "labels": [REASONS[name] for name in detectors],
            "models": {one.detector: one.model for one in scored[flag.id] if one.model},
            "decisions": [_fields(one, Decision) for one in decided[flag.id]],
            "actions": [_fields(a, Action) | {"reply": a.name or None} for a in acted[flag.id]],
            # These depend on the service's settings, and are left for it to fill.
            "offered": [],
            "replies": {},
        }

    return [describe(flag) for flag in rows]


def _fields(stored: Row[Any], message: type) -> dict[str, Any]:
    """The columns that a message of the API has under the same names."""
    return {key: value for key, value in stored._asdict().items() if key in message.__annotations__}
