"""Synced chains, receipts that wait to be bound, and what is running now."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "synced_chains",
        sa.Column("repository_id", sa.BigInteger(), nullable=False),
        sa.Column("user_id", sa.BigInteger(), nullable=False),
        sa.Column("clone", sa.String(), nullable=False),
        sa.Column("login", sa.Text(), nullable=False),
        sa.Column("sequence", sa.BigInteger(), nullable=False),
        sa.Column("hash", sa.String(), nullable=False),
        sa.Column("synced_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("repository_id", "user_id", "clone"),
    )
    op.create_table(
        "synced_entries",
        sa.Column("repository_id", sa.BigInteger(), nullable=False),
        sa.Column("user_id", sa.BigInteger(), nullable=False),
        sa.Column("clone", sa.String(), nullable=False),
        sa.Column("sequence", sa.BigInteger(), nullable=False),
        sa.Column("hash", sa.String(), nullable=False),
        sa.Column("history_sequence", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("repository_id", "user_id", "clone", "sequence"),
    )
    op.create_index("ix_synced_entries_hash", "synced_entries", ["repository_id", "hash"])
    op.create_table(
        "waiting_receipts",
        sa.Column("repository_id", sa.BigInteger(), nullable=False),
        sa.Column("history_sequence", sa.BigInteger(), nullable=False),
        sa.Column("user", sa.Text(), nullable=False),
        sa.Column("commit_sha", sa.String(), nullable=True),
        sa.Column("branch", sa.Text(), nullable=True),
        sa.Column("received_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("tried_for", sa.String(), nullable=True),
        sa.PrimaryKeyConstraint("repository_id", "history_sequence"),
    )
    op.create_index(
        "ix_waiting_receipts_commit", "waiting_receipts", ["repository_id", "commit_sha"]
    )
    op.create_index("ix_waiting_receipts_branch", "waiting_receipts", ["repository_id", "branch"])
    op.create_table(
        "live_processes",
        sa.Column("repository_id", sa.BigInteger(), nullable=False),
        sa.Column("reporter", sa.String(), nullable=False),
        sa.Column("process_id", sa.String(), nullable=False),
        sa.Column("user", sa.Text(), nullable=True),
        sa.Column("run_id", sa.BigInteger(), nullable=True),
        sa.Column("seen_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("report", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("repository_id", "reporter", "process_id"),
    )
    op.create_index("ix_live_processes_seen_at", "live_processes", ["seen_at"])
