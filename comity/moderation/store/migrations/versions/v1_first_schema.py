"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "comity_1"
down_revision = None

_Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _create_flags()
    _create_outbox()
    _create_history()


def _create_flags() -> None:
    op.create_table(
        "flags",
        sa.Column("id", _Id, nullable=False),
        sa.Column("post_key", sa.Text, nullable=False),
        sa.Column("thread_key", sa.Text, nullable=False),
        sa.Column("opens_thread", sa.Boolean, nullable=False),
        sa.Column("repository", sa.Text),
        sa.Column("author", sa.Text),
        sa.Column("source", sa.JSON, nullable=False),
        sa.Column("origin", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("decision", sa.Text),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("score", sa.Double, nullable=False),
        sa.Column("thread_label", sa.Text),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("text_stored_at", sa.DateTime),
        # The large columns come last, so that SQLite need not read past them to the others.
        sa.Column("results", sa.JSON, nullable=False),
        sa.Column("texts", sa.JSON),
        sa.PrimaryKeyConstraint("id", name="pk_flags"),
        sa.UniqueConstraint("post_key", name="uq_flags_post_key"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_flags_queue", "flags", ["status", "score", "id"])
    op.create_index("ix_flags_repository_queue", "flags", ["repository", "status", "score", "id"])
    for column in ("thread_key", "author", "text_stored_at", "created_at"):
        op.create_index(f"ix_flags_{column}", "flags", [column])
    op.create_table(
        "scores",
        sa.Column("flag_id", _Id, nullable=False),
        sa.Column("detector", sa.Text, nullable=False),
        sa.Column("model", sa.Text),
        sa.Column("score", sa.Double),
        sa.Column("flagged", sa.Boolean, nullable=False),
        sa.Column("confirmed", sa.Boolean),
        sa.PrimaryKeyConstraint("flag_id", "detector", name="pk_scores"),
        sa.ForeignKeyConstraint(["flag_id"], ["flags.id"], "fk_scores_flag_id", ondelete="CASCADE"),
    )
    op.create_table(
        "decisions",
        sa.Column("id", _Id, nullable=False),
        sa.Column("flag_id", _Id, nullable=False),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("decision", sa.Text, nullable=False),
        sa.Column("detectors", sa.JSON, nullable=False),
        sa.Column("moderator", sa.Text, nullable=False),
        sa.Column("decided_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_decisions"),
        sa.ForeignKeyConstraint(
            ["flag_id"], ["flags.id"], "fk_decisions_flag_id", ondelete="CASCADE"
        ),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_decisions_flag_id", "decisions", ["flag_id"])


def _create_outbox() -> None:
    op.create_table(
        "jobs",
        sa.Column("id", _Id, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("author", sa.Text),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("lease", sa.Text),
        sa.Column("due_at", sa.DateTime, nullable=False),
        sa.Column("error", sa.Text),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("payload", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_jobs"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_jobs_due", "jobs", ["kind", "due_at"])
    op.create_index("ix_jobs_order", "jobs", ["subject", "kind", "id"])


def _create_history() -> None:
    op.create_table(
        "deliveries",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("seen_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_deliveries"),
    )
    op.create_index("ix_deliveries_seen_at", "deliveries", ["seen_at"])
    op.create_table(
        "posts",
        sa.Column("post_key", sa.Text, nullable=False),
        sa.Column("written_at", sa.DateTime),
        sa.Column("deleted", sa.Boolean, nullable=False),
        sa.Column("seen_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("post_key", name="pk_posts"),
    )
    op.create_index("ix_posts_seen_at", "posts", ["seen_at"])
    op.create_table(
        "post_counts",
        sa.Column("day", sa.Date, nullable=False),
        sa.Column("repository", sa.Text, nullable=False),
        sa.Column("posts", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("day", "repository", name="pk_post_counts"),
    )
