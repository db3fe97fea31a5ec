"""The branch that a pull request was merged into, which decides whom its evidence serves."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    # An older merge is left without one, and is read from GitHub when its evidence is next used.
    op.add_column("pull_request_origins", sa.Column("merged_into", sa.Text(), nullable=True))
