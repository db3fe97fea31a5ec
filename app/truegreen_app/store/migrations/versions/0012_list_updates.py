"""What webhooks have shown of lists, and the branch that a pull request was merged into."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0010"


def upgrade() -> None:
    op.create_table(
        "list_updates",
        sa.Column("repository_id", sa.BigInteger(), nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("listing", sa.String(), nullable=False),
        sa.Column("entry", sa.BigInteger(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("announced_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("repository_id", "scope", "listing", "entry"),
    )
    op.create_index("ix_list_updates_announced_at", "list_updates", ["announced_at"])
    # An older merge is left without one, and is read from GitHub when its evidence is next used.
    op.add_column("pull_request_origins", sa.Column("merged_into", sa.Text(), nullable=True))
