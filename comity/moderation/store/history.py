"""What is remembered of every post, flagged or not: ids, times and counts, but no text or name."""

from datetime import UTC, datetime, timedelta

from dateutil import parser
from sqlalchemy import Connection, select

from comity.moderation.places import Place, locate
from comity.moderation.posts import Source
from comity.moderation.store.schema import deliveries, now, post_counts, posts

_REMEMBERED = timedelta(days=30)
_FORGOTTEN_AT_ONCE = 2000


def note_delivery(connection: Connection, delivery_id: str) -> bool:
    """Remember a delivery. False means that it came before."""
    if connection.scalar(select(deliveries.c.id).where(deliveries.c.id == delivery_id)):
        return False
    connection.execute(deliveries.insert(), {"id": delivery_id, "seen_at": now()})
    return True


def note_version(connection: Connection, source: Source) -> bool:
    """Remember a version of a post. False means that the post has a later one, or was deleted."""
    place, written_at = locate(source), _parse_time(source["updated_at"])
    if is_deleted(connection, place):
        return False
    this_post = posts.c.post_key == place.post_key
    known = connection.execute(select(posts.c.written_at).where(this_post)).first()
    version = {"written_at": written_at, "seen_at": now()}
    if known is None:
        connection.execute(posts.insert(), {"post_key": place.post_key, "deleted": False} | version)
        _count_post(connection, source["repository"].lower())
        return True
    if written_at and written_at != known.written_at:
        is_later = known.written_at is None or written_at > known.written_at
    else:  # The platforms' times are in whole seconds, and an edit follows the creation.
        is_later = source["action"] == "edited"
    if is_later:
        connection.execute(posts.update().where(this_post).values(version))
    return is_later


def note_deletion(connection: Connection, place: Place) -> None:
    """Remember that a post is gone, and its whole thread if it opened one."""
    key = place.thread_key if place.opens_thread else place.post_key
    connection.execute(posts.delete().where(posts.c.post_key == key))
    connection.execute(posts.insert(), {"post_key": key, "deleted": True, "seen_at": now()})


def is_deleted(connection: Connection, place: Place) -> bool:
    """Whether the post or its thread was deleted lately."""
    either = posts.c.post_key.in_([place.post_key, place.thread_key])
    return connection.scalar(select(posts.c.post_key).where(either, posts.c.deleted)) is not None


def forget_old(connection: Connection) -> None:
    """Drop some of what is too old to be delivered again."""
    for table, key in ((deliveries, deliveries.c.id), (posts, posts.c.post_key)):
        old = select(key).where(table.c.seen_at < now() - _REMEMBERED).limit(_FORGOTTEN_AT_ONCE)
        connection.execute(table.delete().where(key.in_(old)))


def _count_post(connection: Connection, repository: str) -> None:
    day = now().date()
    today = post_counts.update().where(
        post_counts.c.day == day, post_counts.c.repository == repository
    )
    if not connection.execute(today.values(posts=post_counts.c.posts + 1)).rowcount:
        connection.execute(post_counts.insert(), {"day": day, "repository": repository, "posts": 1})


def _parse_time(value: str | None) -> datetime | None:
    try:
        return parser.parse(value or "").astimezone(UTC)
    except (ValueError, OverflowError):
        return None
