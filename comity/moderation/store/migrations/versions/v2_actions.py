"""Severity, edits and actions on flags, and repositories by their ids.

It uses only what SQLite 3.25 has. Rebuilding `flags` would delete its scores and decisions.
"""

import json

import sqlalchemy as sa
from alembic import op

revision = "comity_2"
down_revision = "comity_1"

_Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _create_tables()
    _keep_labels()
    _extend_flags()
    op.add_column("posts", sa.Column("edit", sa.JSON))
    op.add_column("posts", sa.Column("author_digest", sa.Text))
    op.add_column(
        "post_counts", sa.Column("not_assessed", sa.BigInteger, nullable=False, server_default="0")
    )


def _create_tables() -> None:
    def of_a_flag(table: str) -> sa.ForeignKeyConstraint:
        name = f"fk_{table}_flag_id"
        return sa.ForeignKeyConstraint(["flag_id"], ["flags.id"], name=name, ondelete="CASCADE")

    op.create_table(
        "actions",
        sa.Column("flag_id", _Id, nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("action", "name", "state")),
        *(sa.Column(name, sa.Text) for name in ("detail", "moderator", "error")),
        sa.PrimaryKeyConstraint("flag_id", "action", "name", name="pk_actions"),
        of_a_flag("actions"),
    )
    op.create_table(
        "changes",
        *(sa.Column(name, sa.Text, nullable=False) for name in ("subject", "action", "name")),
        sa.Column("ours", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("subject", "action", "name", name="pk_changes"),
    )
    op.create_table(
        "former_ranks",
        *(sa.Column(name, _Id, nullable=False) for name in ("id", "flag_id")),
        *(sa.Column(name, sa.Double, nullable=False) for name in ("severity", "score")),
        sa.PrimaryKeyConstraint("id", name="pk_former_ranks"),
        of_a_flag("former_ranks"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_former_ranks_flag_id", "former_ranks", ["flag_id"])
    op.create_table(
        "repositories",
        *(sa.Column(name, sa.Text, nullable=False) for name in ("platform", "name")),
        sa.Column("id", sa.BigInteger),
        *(sa.Column(name, sa.Text) for name in ("host", "visibility")),
        sa.PrimaryKeyConstraint("platform", "name", name="pk_repositories"),
    )


def _keep_labels() -> None:
    """Every label that a flag holds, or that a job is still to remove, is Comity's own."""
    connection = op.get_bind()
    held = "SELECT thread_key, thread_label FROM flags WHERE status IN ('open', 'confirmed')"
    labels = {tuple(row) for row in connection.exec_driver_sql(held) if row.thread_label}
    jobs = sa.table(
        "jobs", sa.column("id"), sa.column("kind"), sa.column("subject"), sa.column("payload")
    )
    waiting = sa.select(jobs.c.id, jobs.c.subject, sa.cast(jobs.c.payload, sa.Text))
    for job_id, subject, stored in connection.execute(waiting.where(jobs.c.kind == "label")).all():
        payload = json.loads(stored)
        labels.add((subject.partition(" ")[0], payload["label"]))
        payload["source"] |= {"platform": "github", "thread": "issue"}
        update = jobs.update().where(jobs.c.id == job_id)
        connection.execute(update.values(payload=sa.literal(payload, sa.JSON)))
    insert = sa.text("INSERT INTO changes VALUES (:subject, 'label', :name, true)")
    for subject, name in labels:
        connection.execute(insert, {"subject": subject, "name": name})


def _extend_flags() -> None:
    # The models of that time had no grades, and a text that such a model flags has severity 3.
    op.add_column("flags", sa.Column("severity", sa.Double, nullable=False, server_default="3"))
    for name in ("edited", "quoted_abuse", "scanned", "silent"):
        op.add_column(
            "flags", sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false())
        )
    op.add_column("flags", sa.Column("current_texts", sa.JSON))
    op.add_column("flags", sa.Column("author_digest", sa.Text))
    # The labels are in `changes` now, and older SQLites cannot drop a column, so it is reused.
    op.execute("ALTER TABLE flags RENAME COLUMN thread_label TO repository_key")
    op.execute("UPDATE flags SET repository_key = substr(post_key, 1, 7) || repository")
    # An open flag whose text is already gone is closed by the next round of housekeeping.
    op.execute(
        "UPDATE flags SET text_stored_at = '1900-01-01 00:00:00.000000' "
        "WHERE status = 'open' AND texts IS NULL"
    )
    rank = ["status", "severity", "score", "id"]
    for name, columns in {
        "ix_flags_queue": rank,
        "ix_flags_repository_queue": ["repository", *rank],
        "ix_flags_created_at": ["created_at", "repository", "origin", "decision", "id"],
    }.items():
        op.drop_index(name, "flags")
        op.create_index(name, "flags", columns)
    op.create_index("ix_flags_repository_key", "flags", ["repository_key"])
