"""The release and deployment gates."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    _gates()
    _verdicts()
    _subjects()


def _gates() -> None:
    op.create_table(
        "stage_gates",
        sa.Column("repository_id", sa.BigInteger(), primary_key=True),
        sa.Column("target", sa.Text(), primary_key=True),
        sa.Column("head_sha", sa.String(), nullable=False),
        sa.Column("asked_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("is_wanted", sa.Boolean(), nullable=False),
        sa.Column("tags", sa.JSON(), nullable=False),
        sa.Column("waiters", sa.JSON(), nullable=False),
        sa.Column("seen_runs", sa.JSON(), nullable=False),
        sa.Column("generation", sa.BigInteger(), nullable=False),
        sa.Column("evaluated_at", sa.DateTime(timezone=True)),
        sa.Column("state", sa.String()),
        sa.Column("check_run_id", sa.BigInteger()),
        sa.Column("check_run_completed", sa.Boolean(), nullable=False),
        sa.Column("shown_digest", sa.String()),
        sa.Column("in_doubt", sa.Boolean(), nullable=False),
    )
    op.create_index("ix_stage_gates_commit", "stage_gates", ["repository_id", "head_sha"])
    op.create_index("ix_stage_gates_asked", "stage_gates", ["repository_id", "asked_at"])
    op.create_table(
        "stage_needs",
        sa.Column("repository_id", sa.BigInteger(), primary_key=True),
        sa.Column("target", sa.Text(), primary_key=True),
        sa.Column("check_name", sa.Text(), primary_key=True),
        sa.Column("inputs_digest", sa.String(), nullable=False),
    )
    op.create_index(
        "ix_stage_needs_identity", "stage_needs", ["repository_id", "check_name", "inputs_digest"]
    )


def _verdicts() -> None:
    op.create_table(
        "stage_verdicts",
        sa.Column("repository_id", sa.BigInteger(), primary_key=True),
        sa.Column("sequence", sa.BigInteger(), primary_key=True),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("head_sha", sa.String(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("rules_version", sa.Integer(), nullable=False),
        sa.Column("decided_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.Column("facts", sa.LargeBinary()),
    )
    op.create_index(
        "ix_stage_verdicts_target", "stage_verdicts", ["repository_id", "target", "sequence"]
    )


def _subjects() -> None:
    op.create_table(
        "tag_lists",
        sa.Column("repository_id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("commits", sa.JSON(), nullable=False),
    )
    op.create_table(
        "deployments",
        sa.Column("repository_id", sa.BigInteger(), primary_key=True),
        sa.Column("run_id", sa.BigInteger(), primary_key=True),
        sa.Column("environment", sa.Text(), primary_key=True),
        sa.Column("id", sa.BigInteger(), primary_key=True),
        sa.Column("head_sha", sa.String(), nullable=False),
        sa.Column("notes", sa.Integer(), nullable=False),
        sa.Column("decision", sa.String()),
        sa.Column("comment", sa.Text(), nullable=False),
        sa.Column("decided_at", sa.DateTime(timezone=True)),
        sa.Column("is_open", sa.Boolean(), nullable=False),
    )
    op.create_index("ix_deployments_commit", "deployments", ["repository_id", "head_sha"])
