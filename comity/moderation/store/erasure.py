"""Erasing text and names: of deleted posts, on request, and when the retention ends."""

import json
from collections.abc import Mapping
from datetime import timedelta
from functools import partial
from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, Row, Text, cast, select

from comity.moderation.messages import Erased
from comity.moderation.places import Place, repository_key
from comity.moderation.store import flagging, history, listing
from comity.moderation.store.schema import changes, flags, jobs, now

_EXPIRED_AT_ONCE = 100


def erase_post(connection: Connection, place: Place) -> list[Row[Any]]:
    """A post was deleted, and its thread with it if it opened one. Gives their flags."""
    history.note_deletion(connection, place.thread_key if place.opens_thread else place.post_key)
    gone = flags.c.post_key == place.post_key
    if place.opens_thread:
        gone |= flags.c.thread_key == place.thread_key
    return _close(connection, gone)


def erase_repository(connection: Connection, source: Mapping[str, Any]) -> list[Row[Any]]:
    """A repository was deleted, so nothing in it is left to undo. Gives its flags."""
    key = repository_key(source)
    history.note_deletion(connection, key)
    of_threads = changes.c.subject.startswith(f"{key}:", autoescape=True)
    connection.execute(changes.update().where(of_threads).values(ours=False))
    return _close(connection, flags.c.repository_key == key)


def erase_author(connection: Connection, login: str) -> Erased:
    """Remove an author's flags and pending jobs whole, and their name from everyone else's."""
    login = login.strip().lstrip("@").lower()
    reports = select(flags.c.id, flags.c.post_key, flags.c.author_digest).where(
        flags.c.author.is_(None), flags.c.texts.is_not(None), flags.c.origin != "suggestion"
    )
    nameless = connection.execute(reports.order_by(flags.c.id)).all()
    digest = partial(history.author_digest, login=login)
    theirs = [one.id for one in nameless if one.author_digest == digest(one.post_key)]
    which = (flags.c.author == login) | flags.c.id.in_(theirs)
    # A waiting decision on a reported post does not name its author either.
    of_flags = jobs.c.subject.in_(select(flags.c.post_key).where(which))
    dropped = connection.execute(jobs.delete().where((jobs.c.author == login) | of_flags)).rowcount
    removed = _remove(connection, which)
    _forget_sender(connection, login)
    unattributed = [one.id for one in nameless if one.author_digest is None]
    return {"flags": removed, "jobs": dropped, "unattributed": unattributed}


def erase_flag(connection: Connection, flag_id: int) -> None:
    """Remove one flag whole."""
    _remove(connection, flags.c.id == listing.row(connection, flag_id).id)


def expire(connection: Connection, retention: timedelta) -> int:
    """Erase some of the texts that are past the retention, and say how many."""
    old = select(flags).where(flags.c.text_stored_at < now() - retention)
    expired = connection.execute(old.limit(_EXPIRED_AT_ONCE)).all()
    for flag in expired:
        flagging.change(connection, flag, "expire")
    return len(expired)


def _close(connection: Connection, which: ColumnElement[bool]) -> list[Row[Any]]:
    rows = connection.execute(select(flags).where(which, flags.c.status != "deleted")).all()
    return [flagging.change(connection, flag, "delete") for flag in rows]


def _remove(connection: Connection, which: ColumnElement[bool]) -> int:
    ids = connection.scalars(select(flags.c.id).where(which)).all()
    # Nobody could dismiss these flags any more, so they must let go of their threads' labels.
    _close(connection, which)
    return connection.execute(flags.delete().where(flags.c.id.in_(ids))).rowcount


def _forget_sender(connection: Connection, login: str) -> None:
    """Someone who edits another's post is named as its `sender`."""

    def naming(column: Column[Any]) -> list[Row[Any, Any]]:
        named = cast(column, Text).icontains(f'"sender": {json.dumps(login)}', autoescape=True)
        return list(connection.execute(select(column.table.c.id, column).where(named)))

    for flag_id, source in naming(flags.c.source):
        update = flags.update().where(flags.c.id == flag_id)
        connection.execute(update.values(source={**source, "sender": None}))
    for job_id, payload in naming(jobs.c.payload):
        payload["source"]["sender"] = None
        # Without its lease, an attempt in progress cannot store the name again.
        update = jobs.update().where(jobs.c.id == job_id)
        connection.execute(update.values(payload=payload, lease=None))
