"""Figures about flags and decisions. None is about an author."""

from bisect import bisect_left
from collections import Counter, defaultdict
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from sqlalchemy import Connection, Date, func, select

from comity.moderation.messages import ThresholdEffect, Thresholds, Trend, TrendQuery
from comity.moderation.store.listing import filters
from comity.moderation.store.schema import flags, now, post_counts, scores

_COUNTED = ("posts", "not_assessed", "flags", "confirmed", "dismissed", "reported")
_THRESHOLD_STEPS = 20
_SCORE_DIGITS = 4


def open_flags(connection: Connection) -> int:
    """How many flags wait for a decision."""
    return connection.scalar(select(func.count()).where(flags.c.status == "open")) or 0


def repositories(connection: Connection) -> list[str]:
    """Those that have had a post or a flag, in lower case."""
    query = select(post_counts.c.repository).union(select(flags.c.repository).distinct())
    return sorted(filter(None, connection.scalars(query)))


def trend(connection: Connection, query: TrendQuery) -> Trend:
    """The latest days or weeks, in UTC. A decision counts for the period that raised its flag."""

    def start_of(day: date) -> date:
        return day - timedelta(days=day.weekday()) if query.period == "week" else day

    length = timedelta(days=7 if query.period == "week" else 1)
    starts = [start_of(now().date()) - back * length for back in reversed(range(query.count))]
    counts: dict[date, Counter[str]] = defaultdict(Counter)

    posts = select(post_counts).where(post_counts.c.day >= starts[0])
    if query.repository:
        posts = posts.where(post_counts.c.repository == query.repository.lower())
    for row in connection.execute(posts):
        counts[start_of(row.day)].update(posts=row.posts, not_assessed=row.not_assessed)

    # With a detector, a flag is confirmed only if the moderator left that detector ticked.
    confirmed = scores.c.confirmed if query.detector else flags.c.decision == "confirm"
    raised = select(flags.c.created_at, flags.c.origin, confirmed).where(
        flags.c.created_at >= datetime.combine(starts[0], time(), UTC),
        *filters(query.repository, None),
    )
    if query.detector:
        raised = raised.join(scores).where(scores.c.detector == query.detector)
        raised = raised.where(scores.c.flagged | (query.detector == "spam"))
    rows = raised.subquery()
    groups = (func.date(rows.c[0], type_=Date), rows.c[1], rows.c[2])
    grouped = select(*groups, func.count()).group_by(*groups)
    for day, origin, said, count in connection.execute(grouped):
        if origin == "model" and query.detector != "spam":
            outcome = {True: "confirmed", False: "dismissed", None: "undecided"}[said]
            counts[start_of(day)].update({"flags": count, outcome: count})
        elif origin != "suggestion" and said:
            counts[start_of(day)]["reported"] += count
    return {"periods": [_period(start, counts[start]) for start in starts]}


def thresholds(
    connection: Connection, detector: str, model: str, in_use: float, repository: str | None
) -> Thresholds:
    """How many decided posts each threshold would flag. Other models' scores do not compare."""
    query = select(scores.c.score).where(scores.c.detector == detector, scores.c.model == model)
    if repository:
        query = query.join(flags).where(*filters(repository, None))
    # Plain numbers, because the garbage collector's work on as many rows grows faster than they do.
    confirmed = sorted(connection.scalars(query.where(scores.c.confirmed)))
    dismissed = sorted(connection.scalars(query.where(~scores.c.confirmed)))
    decided = sorted(confirmed + dismissed)
    # The steps are quantiles of the scores, and the lowest that would flag no dismissed post.
    steps = set(decided[:: len(decided) // _THRESHOLD_STEPS + 1])
    if dismissed:
        steps.add(min(round(dismissed[-1] + 10**-_SCORE_DIGITS, _SCORE_DIGITS), 1.0))
    effects: list[ThresholdEffect] = [
        {
            "threshold": threshold,
            "confirmed": len(confirmed) - bisect_left(confirmed, threshold),
            "dismissed": len(dismissed) - bisect_left(dismissed, threshold),
        }
        for threshold in sorted({*steps, in_use})
    ]
    return {
        "detector": detector,
        "model": model,
        "in_use": in_use,
        "confirmed": len(confirmed),
        "dismissed": len(dismissed),
        "thresholds": effects,
    }


def _period(start: date, counts: Counter[str]) -> Any:
    read = counts["posts"] - counts["not_assessed"]
    decided = counts["confirmed"] + counts["dismissed"]
    return {
        "start": start,
        **{name: counts[name] for name in _COUNTED},
        "flags_per_100_posts": round(100 * counts["flags"] / read, 2) if read else None,
        "confirmed_share": round(counts["confirmed"] / decided, 4) if decided else None,
    }
