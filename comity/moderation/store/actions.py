"""What Comity is to do on the platform for each flag, and which of the changes there are its own.

A thread's label and lock belong to all of its flags, and stay for as long as any flag holds them.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, select

from comity.moderation.messages import ActionName
from comity.moderation.places import locate, thread_key
from comity.moderation.store import outbox, repositories
from comity.moderation.store.schema import actions, changes, flags, matching, upsert

_STANDING = ("pending", "done")
_OUTCOMES = {
    ("pending", True): "done",
    ("pending", False): "failed",
    ("undoing", True): "undone",
    ("undoing", False): "undo_failed",
}
_OF_THE_THREAD = ("platform", "repository", "repository_id", "thread", "number", "thread_node_id")
# Nothing automatic follows from a silent flag, so only a moderator can make it hold the label.
_HOLDS_LABEL = (flags.c.status.in_(["open", "confirmed"])) & (
    (flags.c.decision == "confirm") | ~flags.c.silent
)


class Wish(NamedTuple):
    """`name` is a saved reply's. `detail` is that reply's text, or the reason to hide or lock."""

    action: ActionName
    name: str
    detail: str


class Target(NamedTuple):
    """One change to a post or its thread. `name` is that of the label or the saved reply."""

    source: Mapping[str, Any]
    action: ActionName | Literal["label"]
    name: str


class Step(NamedTuple):
    """What an action needs now. `kept_by` is another flag that wants the same lock."""

    flag_id: int
    target: Target
    wanted: bool
    detail: str
    kept_by: int | None


def holds_label(connection: Connection, flag_id: int) -> bool:
    """Whether a flag is a reason for its thread to be labelled."""
    return bool(connection.scalar(select(flags.c.id).where(flags.c.id == flag_id, _HOLDS_LABEL)))


def follow_label(connection: Connection, flag: Row[Any], held: bool, label: str | None) -> None:
    """Label or unlabel the thread of a flag that has changed, and `held` the label before."""
    of_thread = {"subject": flag.thread_key, "action": "label"}
    names = connection.scalars(select(changes.c.name).where(*matching(changes, of_thread))).all()
    if holds_label(connection, flag.id):
        if label and label not in names:
            connection.execute(changes.insert(), {**of_thread, "name": label, "ours": False})
        if label and not (held and label in names):
            _queue_label(connection, flag, label, present=True)
    elif held:
        holders = select(flags.c.id).where(flags.c.thread_key == flag.thread_key, _HOLDS_LABEL)
        if connection.scalar(holders.limit(1)) is None:
            for name in names:
                _queue_label(connection, flag, name, present=False)


def request(
    connection: Connection, flag: Row[Any], wishes: Sequence[Wish], moderator: str | None
) -> bool:
    """Queue those of the actions that do not already stand. Says whether there were any."""
    query = select(actions.c.action, actions.c.name).where(actions.c.flag_id == flag.id)
    standing = connection.execute(query.where(actions.c.state.in_(_STANDING))).all()
    new = [wish for wish in wishes if (wish.action, wish.name) not in standing]
    for action, name, detail in new:
        key = {"flag_id": flag.id, "action": action, "name": name}
        _queue(connection, flag, key, state="pending", detail=detail, moderator=moderator)
    return bool(new)


def reverse(connection: Connection, flag: Row[Any]) -> bool:
    """Queue the undoing of a flag's actions, the lock first. Says whether there were any."""
    query = select(actions.c.flag_id, actions.c.action, actions.c.name).where(
        actions.c.flag_id == flag.id, actions.c.state.not_in(["undoing", "undone"])
    )
    keys = connection.execute(query.order_by(actions.c.action != "lock")).all()
    for key in keys:
        _queue(connection, flag, key._asdict(), state="undoing")
    return bool(keys)


def next_step(connection: Connection, payload: Mapping[str, Any]) -> Step | None:
    """None if the action has been seen to, or its flag erased, since the job was queued."""
    query = select(actions, flags.c.source, flags.c.thread_key).join(flags).where(*_of(payload))
    row = connection.execute(query.where(actions.c.state.in_(["pending", "undoing"]))).first()
    if row is None:
        return None
    kept_by = None
    if (row.action, row.state) == ("lock", "undoing"):
        others = select(flags.c.id).join(actions).where(flags.c.thread_key == row.thread_key)
        kept_by = connection.scalar(
            others.where(actions.c.action == "lock", actions.c.state.in_(_STANDING)).limit(1)
        )
    target = Target(row.source, row.action, row.name)
    return Step(row.flag_id, target, row.state == "pending", row.detail, kept_by)


def finish(connection: Connection, step: Step, succeeded: bool, error: str | None) -> None:
    """Record how a step ended, unless a moderator has meanwhile asked for the opposite."""
    outcome = _OUTCOMES["pending" if step.wanted else "undoing", succeeded]
    connection.execute(actions.update().where(*_still(step)).values(state=outcome, error=error))


def note_error(connection: Connection, step: Step, error: str) -> None:
    """Record why a step has to be tried again."""
    connection.execute(actions.update().where(*_still(step)).values(error=error))


def discard(connection: Connection, ids: Sequence[int]) -> int:
    """Give up on these jobs if they keep failing, and mark their actions as failed."""
    dropped = outbox.discard(connection, ids)
    for job in dropped:
        if job.kind == "action" and (step := next_step(connection, job.payload)):
            finish(connection, step, succeeded=False, error=job.error)
    return len(dropped)


def is_ours(connection: Connection, target: Target) -> bool:
    """Whether Comity made the change. It undoes no other."""
    key = matching(changes, _key(connection, target))
    return bool(connection.scalar(select(changes.c.ours).where(*key)))


def claim(connection: Connection, target: Target, ours: bool) -> None:
    """Record that Comity is about to make a change, or that it is no longer in effect."""
    upsert(connection, changes, _key(connection, target), {"ours": ours})


def _key(connection: Connection, target: Target) -> dict[str, str]:
    source, action, name = target
    source = repositories.identified(connection, source)
    # A thread's opening post can be known under two keys, so a reply to it is the thread's.
    of_thread = action in ("label", "lock") or locate(source).opens_thread
    subject = thread_key(source) if of_thread else locate(source).post_key
    return {"subject": subject, "action": action, "name": name}


def _of(key: Mapping[str, Any]) -> list[ColumnElement[bool]]:
    return matching(actions, {name: key[name] for name in ("flag_id", "action", "name")})


def _still(step: Step) -> list[ColumnElement[bool]]:
    key = {"flag_id": step.flag_id, **step.target._asdict()}
    return [*_of(key), actions.c.state == ("pending" if step.wanted else "undoing")]


def _queue(connection: Connection, flag: Row[Any], key: dict[str, Any], **values: Any) -> None:
    upsert(connection, actions, key, {**values, "error": None})
    outbox.add(connection, "action", flag.thread_key, {**key, "source": _thread_of(flag)})


def _queue_label(connection: Connection, flag: Row[Any], label: str, *, present: bool) -> None:
    payload = {"source": _thread_of(flag), "label": label, "present": present, "flag_id": flag.id}
    outbox.replace(connection, "label", f"{flag.thread_key} {label}", payload)


def _thread_of(flag: Row[Any]) -> dict[str, Any]:
    """Without anybody's name, since the job may outlast the erasure of the flag."""
    return {key: flag.source[key] for key in (*_OF_THE_THREAD, "url") if key in flag.source}
