"""The tables as they are now.

A new database is made from them. Every released schema must open in every later release, so a
change here, or to the shape of a JSON column, also needs a new file in `migrations/versions`.
"""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Dialect, TypeDecorator, false
from sqlalchemy.schema import Column, ForeignKey, Index, MetaData, Table
from sqlalchemy.types import JSON, BigInteger, Boolean, Date, DateTime, Double, Integer, Text

_MAX_LINE_CHARACTERS = 500


def now() -> datetime:
    """The present, as the tables hold times."""
    return datetime.now(UTC)


def upsert(
    connection: Connection, table: Table, key: Mapping[str, Any], values: Mapping[str, Any]
) -> None:
    """Update a row, or else insert it. Writers take turns, so nothing comes between the two."""
    if not connection.execute(table.update().filter_by(**key).values(values)).rowcount:
        connection.execute(table.insert(), {**key, **values})


class _Time(TypeDecorator[datetime]):
    """Stored in UTC without a zone, which SQLite lacks."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class _Line(TypeDecorator[str]):
    """A name or message from outside. PostgreSQL refuses NUL, and long values in an index."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value[:_MAX_LINE_CHARACTERS].replace("\0", "\ufffd")


# SQLite numbers a row by itself only if its key is an INTEGER, which has 64 bits there.
_Id = BigInteger().with_variant(Integer(), "sqlite")
# Not JSONB, which cannot hold a NUL.
_Json = JSON(none_as_null=True)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
    }
)

# One row for each post that was ever flagged or reported.
flags = Table(
    "flags",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("post_key", _Line, nullable=False, unique=True),
    Column("thread_key", _Line, nullable=False, index=True),
    Column("repository_key", _Line, index=True),
    Column("opens_thread", Boolean, nullable=False),
    # These two are in lower case, for look-ups. `source` has them as they were given.
    Column("repository", _Line),
    Column("author", _Line, index=True),
    # For a post that was reported by its link, which names no author.
    Column("author_digest", Text),
    Column("source", _Json, nullable=False),
    Column("origin", Text, nullable=False),
    # These three, and whether there is text, are the flag's state.
    Column("status", Text, nullable=False),
    Column("decision", Text),
    Column("edited", Boolean, nullable=False, server_default=false()),
    # It grows with every change of the state, and with every edit and decision.
    Column("revision", Integer, nullable=False),
    Column("severity", Double, nullable=False, server_default="3"),
    Column("score", Double, nullable=False),
    Column("text_stored_at", _Time, index=True),
    Column("quoted_abuse", Boolean, nullable=False, server_default=false()),
    Column("scanned", Boolean, nullable=False, server_default=false()),
    # Nothing automatic follows from a silent flag.
    Column("silent", Boolean, nullable=False, server_default=false()),
    Column("created_at", _Time, nullable=False),
    # The large columns come last, so that SQLite need not read past them to the others.
    Column("results", _Json, nullable=False),
    # The title and body to judge, and what the post says now if that differs. Both, and
    # `text_stored_at`, are null once the text is erased.
    Column("texts", _Json),
    Column("current_texts", _Json),
    Index("ix_flags_queue", "status", "severity", "score", "id"),
    Index("ix_flags_repository_queue", "repository", "status", "severity", "score", "id"),
    # It has all that the trends need, so that they read no flag's text.
    Index("ix_flags_created_at", "created_at", "repository", "origin", "decision", "id"),
    sqlite_autoincrement=True,
)

# What each detector made of a flag's text, and what the decision says of that detector.
scores = Table(
    "scores",
    metadata,
    Column("flag_id", _Id, ForeignKey("flags.id", ondelete="CASCADE"), primary_key=True),
    Column("detector", Text, primary_key=True),
    # Both are null for a detector that a moderator named but that did not read the text.
    Column("model", _Line),
    Column("score", Double),
    Column("flagged", Boolean, nullable=False, default=False),
    Column("confirmed", Boolean),
)

# Every decision ever made on a flag, in order. None is changed afterwards.
decisions = Table(
    "decisions",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("flag_id", _Id, ForeignKey("flags.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("revision", Integer, nullable=False),
    Column("decision", Text, nullable=False),
    Column("detectors", _Json, nullable=False),
    Column("moderator", _Line, nullable=False),
    Column("decided_at", _Time, nullable=False),
    sqlite_autoincrement=True,
)

# The place that a flag had in the queue before each edit that moved it.
former_ranks = Table(
    "former_ranks",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("flag_id", _Id, ForeignKey("flags.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("severity", Double, nullable=False),
    Column("score", Double, nullable=False),
    sqlite_autoincrement=True,
)

# What a moderator or the policy has asked for about a flag, and how far that has come.
actions = Table(
    "actions",
    metadata,
    Column("flag_id", _Id, ForeignKey("flags.id", ondelete="CASCADE"), primary_key=True),
    Column("action", Text, primary_key=True),
    Column("name", _Line, primary_key=True),
    Column("state", Text, nullable=False),
    Column("detail", Text),
    Column("moderator", _Line),
    Column("error", _Line),
)

# The changes that Comity has made to each post or thread. They are `ours` while in effect.
changes = Table(
    "changes",
    metadata,
    Column("subject", _Line, primary_key=True),
    Column("action", Text, primary_key=True),
    Column("name", _Line, primary_key=True),
    Column("ours", Boolean, nullable=False),
)

# Every name, in lower case, under which a repository has been seen.
repositories = Table(
    "repositories",
    metadata,
    Column("platform", Text, primary_key=True),
    Column("name", _Line, primary_key=True),
    Column("id", BigInteger),
    Column("host", _Line),
    Column("visibility", Text),
)

# The outbox: work that is still to do. A row is deleted when its work is done.
jobs = Table(
    "jobs",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("kind", Text, nullable=False),
    # Jobs of one kind and subject, which is a post or a thread, run in the order of their ids.
    Column("subject", _Line, nullable=False),
    Column("author", _Line),
    Column("payload", _Json, nullable=False),
    Column("attempts", Integer, nullable=False),
    # While a gateway holds the job, `lease` is its token and `due_at` is when the lease lapses.
    Column("lease", Text),
    Column("due_at", _Time, nullable=False),
    Column("error", _Line),
    Column("created_at", _Time, nullable=False),
    Index("ix_jobs_due", "kind", "due_at"),
    Index("ix_jobs_order", "subject", "kind", "id"),
    sqlite_autoincrement=True,
)

# The ids of recent deliveries, by which a redelivery is known.
deliveries = Table(
    "deliveries",
    metadata,
    Column("id", Text, primary_key=True),
    Column("seen_at", _Time, nullable=False, index=True),
)

# The latest version of each recent post, by which a delivery that comes late is known.
posts = Table(
    "posts",
    metadata,
    Column("post_key", _Line, primary_key=True),
    Column("written_at", _Time),
    Column("edit", _Json),
    Column("author_digest", Text),
    Column("deleted", Boolean, nullable=False),
    Column("seen_at", _Time, nullable=False, index=True),
)

post_counts = Table(
    "post_counts",
    metadata,
    Column("day", Date, primary_key=True),
    Column("repository", _Line, primary_key=True),
    Column("posts", BigInteger, nullable=False),
    Column("not_assessed", BigInteger, nullable=False, server_default="0"),
)
