"""What Comity is to do on the platform for each flag, and which of the changes there are its own.

A thread's label and lock belong to all of its flags, and stay for as long as any flag holds them.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, select

from comity.github.actions import Change
from comity.moderation.messages import ActionName
from comity.moderation.places import locate, thread_key
from comity.moderation.store import outbox, repositories
from comity.moderation.store.schema import actions, changes, flags, upsert

FAILED = {"pending": "failed", "undoing": "undo_failed"}
"""The states in which an action waits for its job, and what each becomes if that is given up."""

_KEY = ("flag_id", "action", "name")
_STANDS = actions.c.state.in_(["pending", "done"])
_OF_THE_THREAD = ("platform", "repository", "repository_id", "thread", "number", "thread_node_id")


class Wish(NamedTuple):
    """`name` is a saved reply's. `detail` is that reply's text, or the reason to hide or lock."""

    action: ActionName
    name: str = ""
    detail: str = "abuse"


def holds_label(flag: Row[*tuple[Any, ...]]) -> bool:
    """Nothing automatic follows from a silent flag, so only a moderator can make it hold one."""
    return flag.status in ("open", "confirmed") and (flag.decision == "confirm" or not flag.silent)


def queue_label(connection: Connection, flag: Row[Any]) -> None:
    """Have the label of a flag's thread brought into line with all the flags of that thread."""
    if flag.source.get("platform") == "github" and flag.source["number"]:
        payload = {"flag_id": flag.id, "source": _thread_of(flag)}
        outbox.replace(connection, "label", flag.thread_key, payload)


def needs_label(connection: Connection, source: Mapping[str, Any]) -> bool:
    """Whether any flag of a thread holds its label."""
    key = thread_key(repositories.identified(connection, source))
    query = select(flags.c.status, flags.c.decision, flags.c.silent).filter_by(thread_key=key)
    return any(map(holds_label, connection.execute(query).all()))


def own_labels(connection: Connection, source: Mapping[str, Any]) -> Sequence[str]:
    """The labels that Comity has put on a thread."""
    key = thread_key(repositories.identified(connection, source))
    query = select(changes.c.name).filter_by(subject=key, action="label", ours=True)
    return connection.scalars(query).all()


def request(
    connection: Connection, flag: Row[Any], wishes: Sequence[Wish], moderator: str | None
) -> bool:
    """Queue those of the actions that do not already stand. Says whether there were any."""
    query = select(actions.c.action, actions.c.name).filter_by(flag_id=flag.id).where(_STANDS)
    standing = connection.execute(query).all()
    new = [wish for wish in wishes if (wish.action, wish.name) not in standing]
    for action, name, detail in new:
        _queue(connection, flag, action, name, state="pending", detail=detail, moderator=moderator)
    return bool(new)


def reverse(connection: Connection, flag: Row[Any]) -> bool:
    """Queue the undoing of a flag's actions, the lock first. Says whether there were any."""
    query = select(actions.c.action, actions.c.name).filter_by(flag_id=flag.id)
    query = query.where(actions.c.state.not_in(["undoing", "undone"]))
    taken = connection.execute(query.order_by(actions.c.action != "lock")).all()
    for action, name in taken:
        _queue(connection, flag, action, name, state="undoing")
    return bool(taken)


def next_step(connection: Connection, payload: Mapping[str, Any]) -> Row[Any] | None:
    """A job's action, unless it has been seen to, or its flag erased, since the job was queued."""
    key = {name: payload[name] for name in _KEY}
    query = select(actions, flags.c.source, flags.c.thread_key).filter_by(**key).join(flags)
    return connection.execute(query.where(actions.c.state.in_(FAILED))).first()


def locking_flag(connection: Connection, key: str) -> int | None:
    """A flag that wants the thread with this key locked."""
    query = select(flags.c.id).filter_by(thread_key=key).join(actions)
    return connection.scalar(query.where(actions.c.action == "lock", _STANDS).limit(1))


def record(connection: Connection, step: Row[Any], state: str, error: str | None) -> None:
    """Record how an attempt ended, unless a moderator has meanwhile asked for the opposite."""
    unchanged = {name: getattr(step, name) for name in (*_KEY, "state")}
    connection.execute(actions.update().filter_by(**unchanged).values(state=state, error=error))


def discard(connection: Connection, ids: Sequence[int]) -> int:
    """Give up on these jobs if they keep failing, and mark their actions as failed."""
    dropped = outbox.discard(connection, ids)
    for job in dropped:
        if job.kind == "action" and (step := next_step(connection, job.payload)):
            record(connection, step, FAILED[step.state], job.error)
    return len(dropped)


def is_ours(connection: Connection, change: Change) -> bool:
    """Whether Comity made the change. It undoes no other."""
    return bool(connection.scalar(select(changes.c.ours).filter_by(**_key(connection, change))))


def claim(connection: Connection, change: Change, ours: bool) -> None:
    """Record that Comity is about to make a change, or that it is no longer in effect."""
    upsert(connection, changes, _key(connection, change), {"ours": ours})


def _key(connection: Connection, change: Change) -> dict[str, str]:
    source = repositories.identified(connection, change.source)
    # A thread's opening post can be known under two keys, so a reply to it is the thread's.
    of_thread = change.action in ("label", "lock") or locate(source).opens_thread
    subject = thread_key(source) if of_thread else locate(source).post_key
    return {"subject": subject, "action": change.action, "name": change.name}


def _queue(connection: Connection, flag: Row[Any], action: str, name: str, **values: Any) -> None:
    key = {"flag_id": flag.id, "action": action, "name": name}
    upsert(connection, actions, key, {**values, "error": None})
    outbox.add(connection, "action", flag.thread_key, {**key, "source": _thread_of(flag)})


def _thread_of(flag: Row[Any]) -> dict[str, Any]:
    """Without anybody's name, since the job may outlast the erasure of the flag."""
    return {key: flag.source[key] for key in (*_OF_THE_THREAD, "url") if key in flag.source}
