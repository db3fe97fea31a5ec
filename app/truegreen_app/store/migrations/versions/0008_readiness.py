"""When a webhook showed that a draft was marked ready."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("pull_requests", sa.Column("ready_at", sa.DateTime(timezone=True), nullable=True))
