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
from comity.moderation.store.schema import decisions, now, posts, scores, upsert

_Said = Mapping[str, bool]
"""The detectors that a decision is about, and whether each applies."""

_DID = {"confirm": "confirmed", "dismiss": "dismissed", "undo": "reopened"}
_WHY_CLOSED = {
    "deleted": "the post was deleted",
    "cleared": "the post was edited, and is no longer flagged",
}


class Decider(NamedTuple):
    """Who decides, the actions that they ask for, and whether the callback is to be told."""

    moderator: str
    wishes: Sequence[actions.Wish] = ()
    call_back: bool = False


def decide(connection: Connection, flag_id: int, request: DecisionRequest, by: Decider) -> Flag:
    """Record a decision. Repeating the one that stands only queues what is not yet done."""
    flag = listing.row(connection, flag_id)
    state = states.after(flagging.state_of(flag), request.decision)
    if state is None:
        why = _WHY_CLOSED.get(flag.status, "the post's text was erased when its retention ended")
        raise Conflict(why, code="flag_closed")
    before, flagged = _said(connection, flag), listing.one(connection, flag_id)["detectors"]
    said = {} if request.decision == "undo" else dict.fromkeys(flagged, False)
    if request.decision == "confirm":
        said |= dict.fromkeys(request.detectors or flagged, True)
        if request.wanted and not request.detectors and flag.decision == "confirm":
            said = before or said
    is_new = state != flagging.state_of(flag) or said != before
    _refuse_if_outdated(connection, flag, request, by.moderator, is_new)
    if request.decision == "confirm":
        is_new |= _act(connection, flag, said, by)
    else:
        is_new |= actions.reverse(connection, flag)
    if is_new:
        _record(connection, flag, request.decision, said, by)
    return listing.one(connection, flag_id)


def report(connection: Connection, finding: Finding, by: Decider) -> Flag:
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
    digest = connection.scalar(remembered)
    flag = flagging.open_flag(connection, finding, earlier, author_digest=digest)
    said = dict.fromkeys(finding.detectors, True)
    _act(connection, flag, said, by)
    _record(connection, flag, "confirm", said, by)
    return listing.one(connection, flag.id)


def suggest(connection: Connection, finding: Finding, said: _Said) -> None:
    """Store a Perspective caller's view of a text, over any that was given before."""
    flag = flagging.find(connection, finding.place)
    if flag is None or flag.texts is None:
        flag = flagging.open_flag(connection, finding, flag)
    merged = _said(connection, flag) | dict(said)
    decision: DecisionName = "confirm" if any(merged.values()) else "dismiss"
    _record(connection, flag, decision, merged, Decider("perspective"))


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


def _act(connection: Connection, flag: Row[Any], said: _Said, by: Decider) -> bool:
    """Queue what follows from a confirmation. Says whether any action is new."""
    actions.queue_label(connection, flag)  # The label may have been switched on since the flag.
    reason = "spam" if said.get("spam") else "abuse"
    wishes = [one if one.action == "reply" else one._replace(detail=reason) for one in by.wishes]
    return actions.request(connection, flag, wishes, by.moderator)


def _said(connection: Connection, flag: Row[Any]) -> dict[str, bool]:
    query = select(scores.c.detector, scores.c.confirmed).filter_by(flag_id=flag.id)
    return {name: said for name, said in connection.execute(query) if said is not None}


def _record(
    connection: Connection, flag: Row[Any], decision: DecisionName, said: _Said, by: Decider
) -> None:
    connection.execute(scores.update().filter_by(flag_id=flag.id).values(confirmed=None))
    for detector, confirmed in said.items():
        key = {"flag_id": flag.id, "detector": detector}
        upsert(connection, scores, key, {"confirmed": confirmed})
    flagging.change(connection, flag, decision)
    entry = {"flag_id": flag.id, "decision": decision, "detectors": said, "moderator": by.moderator}
    moment = now()
    connection.execute(decisions.insert().values(revision=flag.revision, decided_at=moment), entry)
    if by.call_back:
        message = {
            "id": f"decision_{secrets.token_hex(16)}",
            "type": "decision",
            **entry,
            "decided_at": moment.isoformat().replace("+00:00", "Z"),
            "source": flag.source,
        }
        outbox.add(connection, "callback", flag.post_key, message)
