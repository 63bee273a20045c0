"""What people say of a post: decisions on flags, reports of missed posts, and suggested scores."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, select

from comity.moderation import states
from comity.moderation.errors import Conflict
from comity.moderation.messages import DecisionName, DecisionRequest, Flag
from comity.moderation.store import actions, flagging, history, listing, outbox
from comity.moderation.store.flagging import Finding
from comity.moderation.store.schema import decisions, now, posts, scores

_DID = {"confirm": "confirmed", "dismiss": "dismissed", "undo": "reopened"}
_WHY_CLOSED = {
    "deleted": "the post was deleted",
    "cleared": "the post was edited, and is no longer flagged",
}


class Effects(NamedTuple):
    """What follows from a decision: the thread's label, actions, and a word to the callback."""

    label: str | None = None
    wishes: Sequence[actions.Wish] = ()
    call_back: bool = False


def decide(
    connection: Connection, flag_id: int, request: DecisionRequest, moderator: str, effects: Effects
) -> Flag:
    """Record a decision. Repeating the one that stands only queues what is not yet done."""
    flag = listing.row(connection, flag_id)
    state = states.after(flagging.state_of(flag), request.decision)
    if state is None:
        why = _WHY_CLOSED.get(flag.status, "the post's text was erased when its retention ended")
        raise Conflict(why, code="flag_closed")
    rows = _scores(connection, flag)
    before = {row.detector: row.confirmed for row in rows if row.confirmed is not None}
    flagged = [row.detector for row in rows if row.flagged]
    said = {} if request.decision == "undo" else dict.fromkeys(flagged, False)
    if request.decision == "confirm":
        said |= dict.fromkeys(request.detectors or flagged, True)
        if request.wanted and not request.detectors and flag.decision == "confirm":
            said = before or said
    is_new = state != flagging.state_of(flag) or said != before
    _refuse_if_outdated(connection, flag, request, moderator, is_new)
    if request.decision == "confirm":
        is_new |= _request(connection, flag, effects.wishes, said, moderator)
    else:
        is_new |= actions.reverse(connection, flag)
    if is_new:
        _record(connection, flag, request.decision, said, moderator, effects)
    elif request.decision == "confirm":
        actions.follow_label(connection, flag, False, effects.label)
    return listing.one(connection, flag_id)


def report(connection: Connection, finding: Finding, moderator: str, effects: Effects) -> Flag:
    """Store a post that the models missed, as a confirmed flag."""
    earlier = flagging.find(connection, finding.place)
    deleted = history.is_deleted(connection, finding.place, finding.source)
    if deleted or (earlier and earlier.status == "deleted"):
        raise Conflict("that post was deleted, so its text is not kept", code="flag_closed")
    if earlier is not None and earlier.status in states.DECIDABLE and earlier.texts is not None:
        message = f"that post already has flag {earlier.id}, which is {earlier.status}"
        raise Conflict(message, code="already_flagged")
    # The link does not name the author, whose request to be erased must still find this flag.
    remembered = select(posts.c.author_digest).where(posts.c.post_key == finding.place.post_key)
    flag = flagging.open_flag(
        connection, finding, earlier, author_digest=connection.scalar(remembered)
    )
    said = dict.fromkeys(finding.detectors, True)
    _request(connection, flag, effects.wishes, said, moderator)
    _record(connection, flag, "confirm", said, moderator, effects)
    return listing.one(connection, flag.id)


def suggest(connection: Connection, finding: Finding, said: Mapping[str, bool]) -> None:
    """Store a Perspective caller's view of a text, over any that was given before."""
    flag = flagging.find(connection, finding.place)
    if flag is None or flag.texts is None:
        flag = flagging.open_flag(connection, finding, flag)
    rows = _scores(connection, flag)
    merged = {row.detector: row.confirmed for row in rows if row.confirmed is not None} | dict(said)
    decision: DecisionName = "confirm" if any(merged.values()) else "dismiss"
    _record(connection, flag, decision, merged, "perspective", Effects())


def _refuse_if_outdated(
    connection: Connection, flag: Row[Any], request: DecisionRequest, moderator: str, is_new: bool
) -> None:
    """Nobody decides on a text that they have not read, or over a decision that they missed."""
    latest = select(decisions).where(decisions.c.flag_id == flag.id).order_by(decisions.c.id.desc())
    last = connection.execute(latest.limit(1)).first()
    if request.revision is None:
        replaces = is_new and request.decision != "undo" and flag.status != "open"
        if replaces and last is not None and last.moderator != moderator:
            advice = "undo that first, or send the flag's revision"
            message = f"{last.moderator} {_DID[last.decision]} this flag; {advice}"
            raise Conflict(message, code="flag_changed")
    elif request.revision != flag.revision:
        what = "the post was edited"
        if last is not None and last.revision >= request.revision:
            since = ", and the post was edited" if flag.revision > last.revision + 1 else ""
            what = f"{last.moderator} {_DID[last.decision]} this flag meanwhile{since}"
        raise Conflict(f"{what}; read it again before deciding", code="flag_changed")


def _request(
    connection: Connection,
    flag: Row[Any],
    wishes: Sequence[actions.Wish],
    said: Mapping[str, bool],
    moderator: str,
) -> bool:
    """What a moderator calls spam is hidden or locked as spam."""
    if said.get("spam"):
        wishes = [one if one.action == "reply" else one._replace(detail="spam") for one in wishes]
    return actions.request(connection, flag, wishes, moderator)


def _scores(connection: Connection, flag: Row[Any]) -> list[Row[Any]]:
    query = select(scores).where(scores.c.flag_id == flag.id).order_by(scores.c.detector)
    return list(connection.execute(query))


def _record(
    connection: Connection,
    flag: Row[Any],
    decision: DecisionName,
    said: Mapping[str, bool],
    moderator: str,
    effects: Effects,
) -> None:
    """`said` has the detectors that the decision is about, and whether each applies."""
    of_flag = scores.update().where(scores.c.flag_id == flag.id)
    connection.execute(of_flag.values(confirmed=None))
    for detector, confirmed in said.items():
        update = of_flag.where(scores.c.detector == detector).values(confirmed=confirmed)
        if not connection.execute(update).rowcount:
            row = {"flag_id": flag.id, "detector": detector, "confirmed": confirmed}
            connection.execute(scores.insert(), {**row, "flagged": False})
    flagging.change(connection, flag, decision, effects.label)
    moment = now()
    entry = {"flag_id": flag.id, "decision": decision, "detectors": said, "moderator": moderator}
    connection.execute(
        decisions.insert(), {**entry, "revision": flag.revision, "decided_at": moment}
    )
    if effects.call_back:
        message = {
            "id": f"decision_{secrets.token_hex(16)}",
            "type": "decision",
            **entry,
            "decided_at": moment.isoformat().replace("+00:00", "Z"),
            "source": flag.source,
        }
        outbox.add(connection, "callback", flag.post_key, message)
