"""Following repositories and threads when their names change.

A link, and a flag from the first schema, give only a repository's name. Such flags are keyed by
that name until a delivery shows which id it has.
"""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from sqlalchemy import ColumnElement, Connection, select

from comity.moderation.places import repository_key, thread_key
from comity.moderation.posts import known
from comity.moderation.store import history
from comity.moderation.store.schema import changes, flags, posts, repositories, upsert


def identified(connection: Connection, source: Mapping[str, Any]) -> dict[str, Any]:
    """The source with its repository's id, if that has ever been seen."""
    if "repository_id" in source or not source.get("repository"):
        return dict(source)
    query = select(repositories.c.id).filter_by(**_by_name(source))
    return {**source, **known(repository_id=connection.scalar(query))}


def hosts(connection: Connection, platform: str) -> set[str]:
    """The hosts to which a platform's deliveries have linked."""
    query = select(repositories.c.host).where(repositories.c.platform == platform).distinct()
    return set(filter(None, connection.scalars(query)))


def host_of(url: str | None) -> str | None:
    """In lower case, and without a leading `www.`."""
    try:
        return (urlsplit(url or "").hostname or "").removeprefix("www.") or None
    except ValueError:
        return None


def note(connection: Connection, source: Mapping[str, Any], former_name: str | None = None) -> None:
    """Remember what a delivery says of its repository, whose flags then take its id and name."""
    key, visibility = _by_name(source), source.get("visibility")
    seen = known(
        id=source.get("repository_id"),
        host=host_of(source.get("url")),
        visibility=None if visibility == "confidential" else visibility,
    )
    row = connection.execute(select(repositories).filter_by(**key)).first()
    if seen and not (row and seen.items() <= row._asdict().items()):
        upsert(connection, repositories, key, seen)
    # A late delivery under a name that is already known must not bring that name back.
    if "id" not in seen or (row and row.id == seen["id"] and not former_name):
        return
    names = {key["name"], (former_name or key["name"]).lower()}
    for name in names - {key["name"]}:  # Waiting jobs and old links still have that name.
        upsert(connection, repositories, key | {"name": name}, seen)
    old_keys = [f"{source['platform']}:{name}" for name in names]
    its_flags = flags.c.repository_key.in_([repository_key(source), *old_keys])
    for name in names.union(connection.scalars(select(flags.c.repository).where(its_flags))):
        history.move_counts(connection, name, key["name"])
    _move_flags(connection, its_flags, {k: source[k] for k in ("repository", "repository_id")})
    for old_key in old_keys:
        _move_records(connection, old_key, repository_key(source))


def move_thread(
    connection: Connection, source: Mapping[str, Any], destination: Mapping[str, Any]
) -> None:
    """A thread was transferred to another repository, and its flags go with it."""
    moved = {**source, **destination}
    note(connection, moved)
    # GitHub may give the posts new GraphQL ids, which can be looked up again.
    change = {**destination, "node_id": None}
    _move_flags(connection, flags.c.thread_key == thread_key(source), change)
    _move_records(connection, thread_key(source), thread_key(moved))


def _by_name(source: Mapping[str, Any]) -> dict[str, str]:
    return {"platform": source["platform"], "name": source["repository"].lower()}


def _move_flags(
    connection: Connection, which: ColumnElement[bool], change: Mapping[str, Any]
) -> None:
    moving = select(flags.c.id, flags.c.source, flags.c.thread_key).where(which)
    for flag in connection.execute(moving).all():
        source = {**flag.source, **change}
        keys = {
            "repository": source["repository"].lower(),
            "repository_key": repository_key(source),
            "thread_key": thread_key(source) if source["number"] else flag.thread_key,
        }
        connection.execute(flags.update().filter_by(id=flag.id), {"source": source, **keys})


def _move_records(connection: Connection, old: str, new: str) -> None:
    """Comity's changes to the threads under a key, and the memory of their deletion."""
    for table, column in ((changes, changes.c.subject), (posts, posts.c.post_key)):
        under = (column == old) | column.startswith(f"{old}:", autoescape=True)
        rows = [row._asdict() for row in connection.execute(select(table).where(under))]
        connection.execute(table.delete().where(under))
        for row in rows:
            row[column.name] = new + row[column.name].removeprefix(old)
            upsert(connection, table, {key.name: row[key.name] for key in table.primary_key}, row)
