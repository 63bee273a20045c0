"""What people say of a post: decisions on flags, reports of missed posts, and suggested scores."""

import secrets
from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, Row, select

from comity.moderation.errors import Conflict
from comity.moderation.messages import DECIDABLE, DecisionName, DecisionRequest, Flag, Status
from comity.moderation.store import flagging, history, listing, outbox
from comity.moderation.store.flagging import Finding
from comity.moderation.store.schema import decisions, now, scores

_STATUS_AFTER: dict[DecisionName, Status] = {
    "confirm": "confirmed",
    "dismiss": "dismissed",
    "undo": "open",
}


def decide(
    connection: Connection, flag_id: int, request: DecisionRequest, moderator: str, call_back: bool
) -> Flag:
    """Record a decision. Repeating the one that stands changes nothing."""
    flag = listing.row(connection, flag_id)
    if flag.status not in DECIDABLE:
        what = "deleted" if flag.status == "deleted" else "edited, and is no longer flagged"
        raise Conflict(f"the post was {what}", code="flag_closed")
    if request.revision not in (None, flag.revision):
        raise Conflict("the post was edited; read it again before deciding", code="flag_changed")
    rows = _scores(connection, flag)
    flagged = [row.detector for row in rows if row.flagged]
    said = {} if request.decision == "undo" else dict.fromkeys(flagged, False)
    if request.decision == "confirm":
        said |= dict.fromkeys(request.detectors or flagged, True)
    if said != {row.detector: row.confirmed for row in rows if row.confirmed is not None}:
        _record(connection, flag, request.decision, said, moderator, call_back)
    return listing.one(connection, flag_id)


def report(connection: Connection, finding: Finding, moderator: str, call_back: bool) -> Flag:
    """Store a post that the models missed, as a confirmed flag."""
    earlier = flagging.find(connection, finding.place)
    if history.is_deleted(connection, finding.place) or (earlier and earlier.status == "deleted"):
        raise Conflict("that post was deleted, so its text is not kept", code="flag_closed")
    if earlier is not None and earlier.status in DECIDABLE:
        message = f"that post already has flag {earlier.id}, which is {earlier.status}"
        raise Conflict(message, code="already_flagged")
    flag = flagging.open_flag(connection, finding, earlier)
    said = dict.fromkeys(finding.detectors, True)
    _record(connection, flag, "confirm", said, moderator, call_back)
    return listing.one(connection, flag.id)


def suggest(connection: Connection, finding: Finding, said: Mapping[str, bool]) -> None:
    """Store a Perspective caller's view of a text, over any that was given before."""
    flag = flagging.find(connection, finding.place)
    if flag is None or flag.texts is None:
        flag = flagging.open_flag(connection, finding, flag)
    rows = _scores(connection, flag)
    merged = {row.detector: row.confirmed for row in rows if row.confirmed is not None} | dict(said)
    decision: DecisionName = "confirm" if any(merged.values()) else "dismiss"
    _record(connection, flag, decision, merged, "perspective", call_back=False)


def _scores(connection: Connection, flag: Row[Any]) -> list[Row[Any]]:
    query = select(scores).where(scores.c.flag_id == flag.id).order_by(scores.c.detector)
    return list(connection.execute(query))


def _record(
    connection: Connection,
    flag: Row[Any],
    decision: DecisionName,
    said: Mapping[str, bool],
    moderator: str,
    call_back: bool,
) -> None:
    """`said` has the detectors that the decision is about, and whether each applies."""
    of_flag = scores.update().where(scores.c.flag_id == flag.id)
    connection.execute(of_flag.values(confirmed=None))
    for detector, confirmed in said.items():
        update = of_flag.where(scores.c.detector == detector).values(confirmed=confirmed)
        if not connection.execute(update).rowcount:
            row = {"flag_id": flag.id, "detector": detector, "confirmed": confirmed}
            connection.execute(scores.insert(), {**row, "flagged": False})
    standing = None if decision == "undo" else decision
    flagging.set_status(connection, flag, _STATUS_AFTER[decision], decision=standing)
    moment = now()
    entry = {"flag_id": flag.id, "decision": decision, "detectors": said, "moderator": moderator}
    connection.execute(
        decisions.insert(), {**entry, "revision": flag.revision, "decided_at": moment}
    )
    if call_back:
        message = {
            "id": f"decision_{secrets.token_hex(16)}",
            "type": "decision",
            **entry,
            "decided_at": moment.isoformat().replace("+00:00", "Z"),
            "source": flag.source,
        }
        outbox.add(connection, "callback", flag.post_key, message)
