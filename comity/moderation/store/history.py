"""What is remembered of every post, flagged or not: ids, times, digests and counts, but no text."""

import hashlib
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Any

from dateutil import parser
from sqlalchemy import ColumnElement, Connection, select

from comity.moderation.places import Place, locate, repository_key
from comity.moderation.store.schema import deliveries, now, post_counts, posts, upsert

_REMEMBERED = timedelta(days=30)
_FORGOTTEN_AT_ONCE = 2000


def digest(text: str) -> str:
    """A fingerprint by which the same text can be recognised without being kept."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


def author_digest(post_key: str, login: str) -> str:
    """It differs for each of an author's posts, so that they cannot be grouped by it."""
    return digest(f"{post_key} {login.lower()}")


def is_delivered(connection: Connection, delivery_id: str) -> bool:
    """Whether a delivery came lately."""
    return bool(connection.scalar(select(deliveries.c.id).where(deliveries.c.id == delivery_id)))


def note_delivery(connection: Connection, delivery_id: str) -> bool:
    """Remember a delivery. False means that it came before."""
    if is_delivered(connection, delivery_id):
        return False
    connection.execute(deliveries.insert(), {"id": delivery_id, "seen_at": now()})
    return True


def note_version(
    connection: Connection,
    source: Mapping[str, Any],
    edit: Sequence[str] | None,
    *,
    assessed: bool,
    scanned: bool,
) -> bool:
    """Remember a version of a post. A new post counts for today, unless it is `scanned`.

    False means that a later version came first. `edit` has digests of the old and the new body.
    """
    key, written = locate(source).post_key, written_at(source)
    version = {"written_at": written, "edit": edit, "seen_at": now()}
    if source["author"]:
        version["author_digest"] = author_digest(key, source["author"])
    known = connection.execute(select(posts).where(posts.c.post_key == key)).first()
    if known is None:
        connection.execute(posts.insert(), {"post_key": key, "deleted": False, **version})
        day = (written if scanned and written else now()).date()
        _count(connection, day, source["repository"].lower(), 1, int(not assessed))
        return True
    if written and written != known.written_at:
        is_later = known.written_at is None or written > known.written_at
    elif edit and known.edit and edit[1] == known.edit[0] and edit[0] != known.edit[1]:
        # Every edit of a review has the same time. This one led to what the known one replaced.
        is_later = False
    else:  # The platforms' times are in whole seconds, and an edit follows the creation.
        is_later = source["action"] == "edited"
    if is_later:
        connection.execute(posts.update().where(posts.c.post_key == key).values(version))
    return is_later


def note_deletion(connection: Connection, key: str) -> None:
    """Remember that the post, thread or repository with this key is gone."""
    gone = {"deleted": True, "seen_at": now(), "edit": None, "author_digest": None}
    upsert(connection, posts, {"post_key": key}, gone)


def is_deleted(connection: Connection, place: Place, source: Mapping[str, Any]) -> bool:
    """Whether the post, its thread or its repository was deleted lately."""
    gone: ColumnElement[bool] = posts.c.post_key.in_([place.post_key, place.thread_key])
    if source.get("repository") and (written := written_at(source)):
        # A repository can be restored, and what is written after that is there.
        gone |= (posts.c.post_key == repository_key(source)) & (posts.c.seen_at > written)
    return connection.scalar(select(posts.c.post_key).where(gone, posts.c.deleted)) is not None


def move_counts(connection: Connection, old_name: str, name: str) -> None:
    """Count a renamed repository's earlier posts under its new name."""
    if old_name != name:
        old = post_counts.c.repository == old_name
        for row in connection.execute(select(post_counts).where(old)).all():
            _count(connection, row.day, name, row.posts, row.not_assessed)
        connection.execute(post_counts.delete().where(old))


def forget_old(connection: Connection) -> None:
    """Drop some of what is too old to be delivered again."""
    for table, key in ((deliveries, deliveries.c.id), (posts, posts.c.post_key)):
        old = select(key).where(table.c.seen_at < now() - _REMEMBERED).limit(_FORGOTTEN_AT_ONCE)
        connection.execute(table.delete().where(key.in_(old)))


def written_at(source: Mapping[str, Any]) -> datetime | None:
    """When this version of a post was written, if the platform says so."""
    try:
        return parser.parse(source.get("updated_at") or "").astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def _count(connection: Connection, day: date, repository: str, new: int, unread: int) -> None:
    key, counts = {"day": day, "repository": repository}, {"posts": new, "not_assessed": unread}
    more = {name: post_counts.c[name] + count for name, count in counts.items()}
    update = post_counts.update().filter_by(**key).values(more)
    if not connection.execute(update).rowcount:
        connection.execute(post_counts.insert(), {**key, **counts})
