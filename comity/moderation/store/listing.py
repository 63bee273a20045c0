"""Reading flags: a page of the queue, one flag, and the decided texts for training."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, exists, select, tuple_

from comity.api.detectors import FLAGGING_LABELS
from comity.errors import BadInput
from comity.moderation.errors import NotFound
from comity.moderation.messages import MAX_ID, Flag, FlagPage, FlagQuery
from comity.moderation.store.schema import decisions, flags, scores


def filters(repository: str | None, detector: str | None) -> list[ColumnElement[bool]]:
    """The conditions for the flags of a repository and of a detector, where those are given."""
    conditions = [flags.c.repository == repository.lower()] if repository else []
    if detector:
        own = (scores.c.flag_id == flags.c.id, scores.c.detector == detector)
        conditions.append(exists().where(*own, scores.c.flagged))
    return conditions


def page(connection: Connection, query: FlagQuery) -> FlagPage:
    """Worst first. A cursor is a place in that order, so decisions meanwhile shift no page."""
    chosen = select(flags).where(
        flags.c.status == query.status, *filters(query.repository, query.detector)
    )
    if query.cursor:
        chosen = chosen.where(tuple_(flags.c.score, flags.c.id) < _read_cursor(query.cursor))
    ordered = chosen.order_by(flags.c.score.desc(), flags.c.id.desc())
    rows = connection.execute(ordered.limit(query.limit + 1)).all()
    shown = rows[: query.limit]
    cursor = f"{shown[-1].score!r}_{shown[-1].id}" if len(rows) > len(shown) else None
    return {"flags": _described(connection, shown), "next": cursor}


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
    """Each decided post that still has its text: `text`, `thread`, and 1 or 0 by detector."""
    query = (
        select(flags.c.id, flags.c.texts, flags.c.thread_key, scores.c.detector, scores.c.confirmed)
        .join(scores)
        .where(flags.c.texts.is_not(None), scores.c.confirmed.is_not(None))
        .where(*filters(repository, None))
        .order_by(flags.c.id)
    )
    rows = connection.execute(query.execution_options(yield_per=500))
    for _, group in groupby(rows, key=lambda one: one.id):
        said = list(group)
        post = {"text": _joined(said[0].texts), "thread": said[0].thread_key}
        yield post | {one.detector: int(one.confirmed) for one in said}


def _joined(texts: Mapping[str, str] | None) -> str | None:
    return "\n\n".join(texts.values()) if texts else None


def _read_cursor(cursor: str) -> tuple[float, int]:
    score, _, flag_id = cursor.partition("_")
    try:
        if math.isfinite(float(score)) and 0 < int(flag_id) <= MAX_ID:
            return float(score), int(flag_id)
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

    scored, decided = by_flag(scores), by_flag(decisions)
    return [_describe(flag, scored[flag.id], decided[flag.id]) for flag in rows]


def _describe(flag: Row[Any], scored: Sequence[Row[Any]], decided: Sequence[Row[Any]]) -> Flag:
    flagged = {one.detector for one in scored if one.flagged}
    detectors = [name for name in FLAGGING_LABELS if name in flagged]
    return {
        "id": flag.id,
        "status": flag.status,
        "origin": flag.origin,
        "revision": flag.revision,
        "created_at": flag.created_at,
        "text": _joined(flag.texts),
        "texts": flag.texts,
        "source": flag.source,
        "score": flag.score,
        "detectors": detectors,
        "labels": [FLAGGING_LABELS[name] for name in detectors],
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
    }
