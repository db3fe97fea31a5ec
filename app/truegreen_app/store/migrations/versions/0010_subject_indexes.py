"""Indexes for a pull request's heads and for open merge groups."""

from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_index(
        "ix_heads_number", "pull_request_heads", ["repository_id", "number", "head_sha"]
    )
    op.create_index(
        "ix_merge_groups_open", "merge_groups", ["repository_id", "is_open", "head_sha"]
    )
