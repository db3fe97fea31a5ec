"""Tests that failed and passed on the same inputs."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.create_table(
        "flakes",
        sa.Column("repository_id", sa.BigInteger(), nullable=False),
        sa.Column("test_key", sa.String(), nullable=False),
        sa.Column("failed", sa.String(), nullable=False),
        sa.Column("passed", sa.String(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("test", sa.Text(), nullable=False),
        sa.Column("seen_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("repository_id", "test_key", "failed"),
    )
    op.create_index("ix_flakes_latest", "flakes", ["repository_id", "test_key", "seen_at"])
