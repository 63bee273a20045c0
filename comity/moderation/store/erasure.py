"""Erasing text: of deleted posts, on request, and when the retention ends."""

from datetime import timedelta

from sqlalchemy import ColumnElement, Connection, select

from comity.moderation.messages import Erased
from comity.moderation.places import Place
from comity.moderation.store import flagging, history, listing
from comity.moderation.store.schema import flags, jobs, now

_EXPIRED_AT_ONCE = 100


def erase_post(connection: Connection, place: Place) -> None:
    """A post was deleted. If it opened a thread, the thread's comments went with it."""
    history.note_deletion(connection, place)
    gone = flags.c.post_key == place.post_key
    if place.opens_thread:
        gone |= flags.c.thread_key == place.thread_key
    for flag in connection.execute(select(flags).where(gone)).all():
        flagging.set_status(connection, flag, "deleted", **flagging.without_text(flag))


def erase_author(connection: Connection, login: str) -> Erased:
    """Remove an author's flags whole, and the pending jobs that hold their text or name."""
    login = login.strip().lstrip("@").lower()
    removed = _remove(connection, flags.c.author == login)
    dropped = connection.execute(jobs.delete().where(jobs.c.author == login)).rowcount
    return {"flags": removed, "jobs": dropped}


def erase_flag(connection: Connection, flag_id: int) -> None:
    """Remove one flag whole."""
    _remove(connection, flags.c.id == listing.row(connection, flag_id).id)


def expire(connection: Connection, retention: timedelta) -> int:
    """Erase some of the texts that are past the retention, and say how many."""
    old = select(flags).where(flags.c.text_stored_at < now() - retention)
    expired = connection.execute(old.limit(_EXPIRED_AT_ONCE)).all()
    for flag in expired:
        erased = flagging.without_text(flag)
        connection.execute(flags.update().where(flags.c.id == flag.id).values(erased))
    return len(expired)


def _remove(connection: Connection, which: ColumnElement[bool]) -> int:
    # Nobody could dismiss these flags any more, so they must let go of their threads' labels.
    for flag in connection.execute(select(flags).where(which)).all():
        flagging.set_status(connection, flag, "deleted")
    return connection.execute(flags.delete().where(which)).rowcount
