"""The words that entries are searched by, and flaky checks by name. No entry changes."""

import sqlalchemy as sa
from alembic import op
from sqlmodel import Session

from truegreen_app.store.backfill import backfill_all

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.create_table(
        "ledger_words",
        sa.Column("repository_id", sa.BigInteger(), primary_key=True),
        sa.Column("sequence", sa.BigInteger(), primary_key=True),
        sa.Column("public", sa.Text(), nullable=False),
        sa.Column("team", sa.Text(), nullable=False),
        sa.Column("saved_ms", sa.BigInteger(), nullable=False),
        sqlite_with_rowid=False,
    )
    in_byte_order = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
    op.create_table(
        "ledger_word_blocks",
        sa.Column("repository_id", sa.BigInteger(), primary_key=True),
        sa.Column("word", in_byte_order, primary_key=True),
        sa.Column("block", sa.BigInteger(), primary_key=True),
        sa.Column("is_public", sa.Boolean(), primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "check_flakes",
        sa.Column("repository_id", sa.BigInteger(), primary_key=True),
        sa.Column("failed", sa.String(), primary_key=True),
        sa.Column("passed", sa.String(), nullable=False),
        sa.Column("check_name", sa.Text(), nullable=False),
        sa.Column("sequence", sa.BigInteger(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Index("ix_check_flakes_day", "repository_id", "day", "check_name"),
        sa.Index("ix_check_flakes_check", "repository_id", "check_name", "sequence"),
        sa.Index("ix_check_flakes_passed", "repository_id", "passed"),
    )
    for side in ("failed", "passed"):
        op.create_index(f"ix_flakes_{side}", "flakes", ["repository_id", side])
    with Session(op.get_bind()) as session:
        backfill_all(session)
