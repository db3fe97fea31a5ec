"""Run receipts, reuses, and what it takes to accept each once."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _evidence()
    _reuses()
    _intake()
    _audiences()


def _evidence() -> None:
    op.create_table(
        "evidence",
        sa.Column("repository_id", sa.BigInteger(), primary_key=True),
        sa.Column("id", sa.String(), primary_key=True),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.Column("head_repository_id", sa.BigInteger()),
        sa.Column("head_branch", sa.Text()),
        sa.Column("is_mainline", sa.Boolean(), nullable=False),
        sa.Column("job_url", sa.Text(), nullable=False),
        sa.Column("check_name", sa.Text()),
        sa.Column("variant", sa.Text(), nullable=False),
        sa.Column("inputs_digest", sa.String()),
        sa.Column("outcome", sa.String(), nullable=False),
        sa.Column("head_sha", sa.String()),
        sa.Column("run_id", sa.BigInteger()),
        sa.Column("received_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_index(
        "ix_evidence_identity", "evidence", ["repository_id", "check_name", "inputs_digest"]
    )
    op.create_index("ix_evidence_commit", "evidence", ["repository_id", "head_sha"])
    op.create_index("ix_evidence_run", "evidence", ["repository_id", "run_id"])


def _reuses() -> None:
    op.create_table(
        "reuses",
        sa.Column("repository_id", sa.BigInteger(), primary_key=True),
        sa.Column("id", sa.String(), primary_key=True),
        sa.Column("content", sa.String(), nullable=False),
        sa.Column("head_sha", sa.String(), nullable=False),
        sa.Column("run_id", sa.BigInteger(), nullable=False),
        sa.Column("original", sa.Text(), nullable=False),
    )
    op.create_index("ix_reuses_commit", "reuses", ["repository_id", "head_sha"])
    op.create_index("ix_reuses_run", "reuses", ["repository_id", "run_id"])
    op.create_index("ix_reuses_original", "reuses", ["repository_id", "original"])


def _intake() -> None:
    op.create_table(
        "artifacts",
        sa.Column("repository_id", sa.BigInteger(), primary_key=True),
        sa.Column("run_id", sa.BigInteger(), primary_key=True),
        sa.Column("id", sa.BigInteger(), primary_key=True),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("jobs_seen", sa.Integer(), nullable=False),
        sa.Column("code", sa.String()),
        sa.Column("refusal", sa.String()),
    )
    op.create_table(
        "spent_tokens",
        sa.Column("issuer", sa.String(), primary_key=True),
        sa.Column("jti", sa.String(), primary_key=True),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_index("ix_spent_tokens_expires_at", "spent_tokens", ["expires_at"])


def _audiences() -> None:
    op.create_table(
        "needs",
        sa.Column("repository_id", sa.BigInteger(), primary_key=True),
        sa.Column("head_sha", sa.String(), primary_key=True),
        sa.Column("check_name", sa.Text(), primary_key=True),
        sa.Column("inputs_digest", sa.String(), primary_key=True),
    )
    op.create_index("ix_needs_identity", "needs", ["repository_id", "check_name", "inputs_digest"])
    op.create_table(
        "pull_request_origins",
        sa.Column("repository_id", sa.BigInteger(), primary_key=True),
        sa.Column("number", sa.BigInteger(), primary_key=True),
        sa.Column("head_repository_id", sa.BigInteger()),
        sa.Column("head_ref", sa.Text(), nullable=False),
        sa.Column("merged", sa.Boolean(), nullable=False),
        sa.Column("closed_as_of", sa.DateTime(timezone=True)),
    )
