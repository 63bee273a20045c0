"""Raising flags and changing their status. The thread's label follows every change."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, select

from comity.moderation.messages import DECIDABLE, Origin, Status
from comity.moderation.places import Place
from comity.moderation.store import outbox
from comity.moderation.store.schema import flags, now, scores
from comity.moderation.verdicts import Scored

_HOLDING_THE_LABEL = ("open", "confirmed")


@dataclass(frozen=True)
class Finding:
    """A scored post. `detectors` are those that flag it, or that a person says should have."""

    place: Place
    source: Mapping[str, Any]
    texts: Mapping[str, str]
    scored: Scored
    detectors: Sequence[str]
    origin: Origin
    thread_label: str | None = None


def find(connection: Connection, place: Place) -> Row[Any] | None:
    """A post's flag, if it has one."""
    matches = flags.c.post_key == place.post_key
    if place.opens_thread:  # A link to an issue gives its number, but not its id.
        matches |= (flags.c.thread_key == place.thread_key) & flags.c.opens_thread
    return connection.execute(select(flags).where(matches).order_by(flags.c.id)).first()


def apply(connection: Connection, finding: Finding) -> None:
    """Bring a post's flag into line with its latest version."""
    flag = find(connection, finding.place)
    is_current = flag is not None and flag.status in DECIDABLE
    if flag is not None and is_current and flag.texts == finding.texts:
        return
    if finding.detectors:
        open_flag(connection, finding, flag)
    elif flag is not None and is_current and finding.source["action"] == "edited":
        # A decided text is still something to learn from. An undecided one is of no more use.
        set_status(connection, flag, "cleared", **({} if flag.decision else without_text(flag)))


def open_flag(connection: Connection, finding: Finding, earlier: Row[Any] | None) -> Row[Any]:
    """Store an open flag, in place of the post's `earlier` one and of any decision on that."""
    source, scored = dict(finding.source), finding.scored
    if earlier is not None and not source.get("author"):  # GitLab names only the editor.
        source["author"] = earlier.source.get("author")
    by_detector = {
        name: max(result[name]["score"] for result in scored.results.values())
        for name in scored.models
    }
    values = {
        **finding.place._asdict(),
        **{key: (source.get(key) or "").lower() or None for key in ("repository", "author")},
        "source": source,
        "origin": finding.origin,
        "status": "open",
        "decision": None,
        "score": max((by_detector.get(name, 0.0) for name in finding.detectors), default=0.0),
        "results": scored.results,
        "texts": finding.texts,
        "text_stored_at": now(),
        "thread_label": finding.thread_label,
    }
    if earlier is None:
        values |= {"revision": 1, "created_at": now()}
        flag = connection.execute(flags.insert().returning(flags), values).one()
    else:
        values["revision"] = earlier.revision + 1
        if earlier.status in _HOLDING_THE_LABEL:  # Its label must still be removed in the end.
            values["thread_label"] = earlier.thread_label or finding.thread_label
        update = flags.update().where(flags.c.id == earlier.id).values(values)
        flag = connection.execute(update.returning(flags)).one()
        connection.execute(scores.delete().where(scores.c.flag_id == flag.id))
    rows = [
        {
            "flag_id": flag.id,
            "detector": name,
            "model": scored.models.get(name),
            "score": by_detector.get(name),
            "flagged": name in finding.detectors,
        }
        for name in {*by_detector, *finding.detectors}
    ]
    connection.execute(scores.insert(), rows)
    _queue_label(connection, flag, present=True)
    return flag


def set_status(connection: Connection, flag: Row[Any], status: Status, **columns: Any) -> None:
    """Change the status and any other `columns`. The label goes with a thread's last flag."""
    connection.execute(flags.update().where(flags.c.id == flag.id).values(status=status, **columns))
    holds = status in _HOLDING_THE_LABEL
    if holds == (flag.status in _HOLDING_THE_LABEL):
        return
    holders = select(flags.c.status).where(
        flags.c.thread_key == flag.thread_key, flags.c.thread_label == flag.thread_label
    )
    if holds or set(connection.scalars(holders)).isdisjoint(_HOLDING_THE_LABEL):
        _queue_label(connection, flag, present=holds)


def without_text(flag: Row[Any]) -> dict[str, Any]:
    """The columns of a flag once its text, and the names of the people involved, are erased."""
    source = {**flag.source, "author": None, "sender": None}
    return {"texts": None, "text_stored_at": None, "author": None, "source": source}


def _queue_label(connection: Connection, flag: Row[Any], *, present: bool) -> None:
    if flag.thread_label is not None:
        source = {key: flag.source[key] for key in ("repository", "number", "url")}
        payload = {"source": source, "label": flag.thread_label, "present": present}
        outbox.replace(connection, "label", f"{flag.thread_key} {flag.thread_label}", payload)
