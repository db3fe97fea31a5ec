"""Deliveries that wait to be applied, urgent jobs, and the pace of the sweep."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.add_column(
        "jobs", sa.Column("urgent", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.create_table(
        "inbox",
        sa.Column("guid", sa.String(), primary_key=True),
        sa.Column("event", sa.Text(), nullable=False),
        sa.Column("repository_id", sa.BigInteger(), nullable=False, index=True),
        sa.Column("app_id", sa.BigInteger(), nullable=False),
        sa.Column("received_at", sa.DateTime(timezone=True), nullable=False, index=True),
        sa.Column("payload", sa.String(), nullable=False),
    )
    op.create_table(
        "sweeps",
        sa.Column("repository_id", sa.BigInteger(), autoincrement=False, primary_key=True),
        sa.Column("swept_at", sa.Double(), nullable=False),
        sa.Column("pause", sa.Double(), nullable=False),
        sa.Column("active_at", sa.Double(), nullable=False),
        sa.Column("prepaid", sa.Integer(), nullable=False),
    )
    op.create_table(
        "sweep_allowances",
        sa.Column("installation_id", sa.BigInteger(), autoincrement=False, primary_key=True),
        sa.Column("calls", sa.Integer(), nullable=True),
        sa.Column("remaining", sa.Integer(), nullable=True),
        sa.Column("remaining_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("list_at", sa.DateTime(timezone=True), nullable=True),
    )
