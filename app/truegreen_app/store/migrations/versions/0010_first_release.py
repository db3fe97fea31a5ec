"""The tables of release 0.1.0. Its databases carry this revision id, so it never changes."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy import Column, Index
from sqlalchemy.schema import SchemaItem

revision = "0010"
down_revision = None

TIME = sa.DateTime(timezone=True)


def _create_per_repository(name: str, *parts: SchemaItem, **options: Any) -> None:
    repository = Column("repository_id", sa.BigInteger, primary_key=True)
    op.create_table(name, repository, *parts, **options)


def upgrade() -> None:
    _create_per_repository(
        "announcements",
        Column("run_id", sa.BigInteger, primary_key=True),
        Column("head_sha", sa.String, nullable=False),
        Column("attempt", sa.Integer, nullable=False),
        Column("job_failed", sa.Boolean, nullable=False),
        Column("announced_at", TIME, nullable=False),
        Column("run", sa.String),
        Index("ix_announcements_announced_at", "announced_at"),
        Index("ix_announcements_commit", "repository_id", "head_sha"),
    )
    _create_per_repository(
        "artifacts",
        Column("run_id", sa.BigInteger, primary_key=True),
        Column("id", sa.BigInteger, primary_key=True),
        Column("size", sa.BigInteger, nullable=False),
        Column("jobs_seen", sa.Integer, nullable=False),
        Column("code", sa.String),
        Column("refusal", sa.String),
    )
    op.create_table(
        "back_offs",
        Column("installation_id", sa.BigInteger, primary_key=True, autoincrement=False),
        Column("until", TIME, nullable=False),
    )
    _create_per_repository(
        "branch_moves",
        Column("branch", sa.Text, primary_key=True),
        Column("before", sa.String, primary_key=True),
        Column("after", sa.String, primary_key=True),
        Column("noticed_at", TIME, nullable=False),
        Column("is_one_push", sa.Boolean, nullable=False),
        Column("pushed_by", sa.Text),
        Column("forced", sa.Boolean, nullable=False),
        Column("handled", sa.Boolean, nullable=False),
        Index("ix_branch_moves_pending", "repository_id", "handled", "branch"),
    )
    op.create_table(
        "browser_sessions",
        Column("id", sa.String, primary_key=True),
        Column("sealed_token", sa.String, nullable=False),
        Column("expires_at", TIME, nullable=False),
        Index("ix_browser_sessions_expires_at", "expires_at"),
    )
    _create_per_repository(
        "commands",
        Column("source", sa.String, primary_key=True),
        Column("via", sa.String, nullable=False),
        Column("name", sa.Text, nullable=False),
        Column("argument", sa.Text, nullable=False),
        Column("sender", sa.Text, nullable=False),
        Column("sent_at", TIME, nullable=False),
        Column("number", sa.BigInteger),
        Column("head_sha", sa.String),
        Column("handled", sa.Boolean, nullable=False),
    )
    _create_per_repository(
        "daily_figures",
        Column("day", sa.Date, primary_key=True),
        Column("figure", sa.String, primary_key=True),
        Column("amount", sa.BigInteger, nullable=False),
    )
    _create_per_repository(
        "decisions",
        Column("source", sa.String, primary_key=True),
        Column("number", sa.BigInteger, primary_key=True),
        Column("kind", sa.String, nullable=False),
        Column("decided_at", TIME, nullable=False),
        Column("content", sa.String, nullable=False),
        Index("ix_decisions_pull_request", "repository_id", "number"),
    )
    op.create_table(
        "deliveries",
        Column("guid", sa.String, primary_key=True),
        Column("event", sa.Text, nullable=False),
        Column("action", sa.Text, nullable=False),
        Column("repository_id", sa.BigInteger),
        Column("received_at", TIME, nullable=False),
        Index("ix_deliveries_received_at", "received_at"),
    )
    _create_per_repository(
        "deployments",
        Column("run_id", sa.BigInteger, primary_key=True),
        Column("environment", sa.Text, primary_key=True),
        Column("id", sa.BigInteger, primary_key=True),
        Column("head_sha", sa.String, nullable=False),
        Column("notes", sa.Integer, nullable=False),
        Column("decision", sa.String),
        Column("comment", sa.Text, nullable=False),
        Column("decided_at", TIME),
        Column("is_open", sa.Boolean, nullable=False),
        Index("ix_deployments_commit", "repository_id", "head_sha"),
    )
    _create_per_repository(
        "evidence",
        Column("id", sa.String, primary_key=True),
        Column("content", sa.LargeBinary, nullable=False),
        Column("head_repository_id", sa.BigInteger),
        Column("head_branch", sa.Text),
        Column("is_mainline", sa.Boolean, nullable=False),
        Column("job_url", sa.Text, nullable=False),
        Column("check_name", sa.Text),
        Column("variant", sa.Text, nullable=False),
        Column("inputs_digest", sa.String),
        Column("outcome", sa.String, nullable=False),
        Column("head_sha", sa.String),
        Column("run_id", sa.BigInteger),
        Column("received_at", TIME, nullable=False),
        Index("ix_evidence_identity", "repository_id", "check_name", "inputs_digest"),
        Index("ix_evidence_commit", "repository_id", "head_sha"),
        Index("ix_evidence_run", "repository_id", "run_id"),
    )
    op.create_table(
        "failed_deliveries",
        Column("guid", sa.String, primary_key=True),
        Column("attempt_id", sa.BigInteger, nullable=False),
        Column("failed_at", TIME, nullable=False),
        Column("is_routine", sa.Boolean, nullable=False),
        Column("requests", sa.Integer, nullable=False),
        Column("due_at", TIME),
    )
    _create_per_repository(
        "gates",
        Column("head_sha", sa.String, primary_key=True),
        Column("generation", sa.BigInteger, nullable=False),
        Column("evaluated_at", TIME),
        Column("state", sa.String),
        Column("external_apps", sa.JSON),
        Column("check_run_id", sa.BigInteger),
        Column("check_run_completed", sa.Boolean, nullable=False),
        Column("shown_digest", sa.String),
        Column("in_doubt", sa.Boolean, nullable=False),
    )
    _create_per_repository(
        "guarded_branches",
        Column("branch", sa.Text, primary_key=True),
        Column("tip", sa.String),
        Column("seen_at", TIME, nullable=False),
    )
    _create_per_repository(
        "history_marks",
        Column("key", sa.Text, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "installations",
        Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        Column("active", sa.Boolean, nullable=False),
    )
    op.create_table(
        "jobs",
        Column("kind", sa.String, primary_key=True),
        Column("owner_id", sa.BigInteger, primary_key=True),
        Column("subject", sa.String, primary_key=True),
        Column("queued", sa.Boolean, nullable=False),
        Column("running", sa.Boolean, nullable=False),
        Column("partial", sa.Boolean, nullable=False),
        Column("due_at", TIME),
        Column("failures", sa.Integer, nullable=False),
        Column("workflow_id", sa.String),
        Column("queued_at", TIME),
        Column("prompted_at", TIME),
        Column("delivery", sa.String),
        Index("ix_jobs_due_at", "due_at"),
    )
    op.create_table(
        "ledger_checkpoints",
        Column("repository_id", sa.BigInteger, primary_key=True, autoincrement=False),
        Column("sequence", sa.BigInteger, nullable=False),
        Column("hash", sa.String, nullable=False),
        Column("checked_at", TIME),
        Column("pass_sequence", sa.BigInteger, nullable=False),
        Column("pass_hash", sa.String, nullable=False),
        Column("passed_at", TIME),
        Column("broken_at", sa.BigInteger),
        Column("cause", sa.Text),
    )
    _create_per_repository(
        "ledger_entries",
        Column("sequence", sa.BigInteger, primary_key=True),
        Column("previous", sa.String, nullable=False),
        Column("recorded_at", sa.String, nullable=False),
        Column("event", sa.String, nullable=False),
        Column("hash", sa.String, nullable=False),
        Column("type", sa.String, nullable=False),
        Column("at", TIME, nullable=False),
        Column("pull_request", sa.BigInteger),
        Column("commit_sha", sa.String),
        Index("ix_ledger_commit", "repository_id", "commit_sha", "sequence"),
        Index("ix_ledger_pull_request", "repository_id", "pull_request", "sequence"),
        Index("ix_ledger_time", "repository_id", "at"),
        Index("ix_ledger_type", "repository_id", "type", "sequence"),
    )
    op.create_table(
        "ledger_heads",
        Column("repository_id", sa.BigInteger, primary_key=True, autoincrement=False),
        Column("sequence", sa.BigInteger, nullable=False),
        Column("hash", sa.String, nullable=False),
    )
    _create_per_repository(
        "ledger_labels",
        Column("label", sa.String, primary_key=True),
        Column("value", sa.Text, primary_key=True),
        Column("sequence", sa.BigInteger, primary_key=True),
        Index("ix_ledger_labels_entry", "repository_id", "sequence"),
        sqlite_with_rowid=False,
    )
    _create_per_repository(
        "live_processes",
        Column("reporter", sa.String, primary_key=True),
        Column("process_id", sa.String, primary_key=True),
        Column("user", sa.Text),
        Column("run_id", sa.BigInteger),
        Column("seen_at", TIME, nullable=False),
        Column("report", sa.String, nullable=False),
        Index("ix_live_processes_seen_at", "seen_at"),
    )
    _create_per_repository(
        "merge_groups",
        Column("head_sha", sa.String, primary_key=True),
        Column("head_ref", sa.Text, nullable=False),
        Column("base_ref", sa.Text, nullable=False),
        Column("seen_at", TIME, nullable=False),
        Column("is_open", sa.Boolean, nullable=False),
        Index("ix_merge_groups_open", "repository_id", "is_open", "head_sha"),
    )
    _create_per_repository(
        "needs",
        Column("head_sha", sa.String, primary_key=True),
        Column("check_name", sa.Text, primary_key=True),
        Column("inputs_digest", sa.String, primary_key=True),
        Index("ix_needs_identity", "repository_id", "check_name", "inputs_digest"),
    )
    _create_per_repository(
        "pull_request_heads",
        Column("head_sha", sa.String, primary_key=True),
        Column("number", sa.BigInteger, primary_key=True),
        Column("seen_at", TIME, nullable=False),
        Index("ix_heads_number", "repository_id", "number", "head_sha"),
    )
    _create_per_repository(
        "pull_request_origins",
        Column("number", sa.BigInteger, primary_key=True),
        Column("head_repository_id", sa.BigInteger),
        Column("head_ref", sa.Text, nullable=False),
        Column("merged", sa.Boolean, nullable=False),
        Column("closed_as_of", TIME),
    )
    _create_per_repository(
        "pull_requests",
        Column("number", sa.BigInteger, primary_key=True),
        Column("is_open", sa.Boolean, nullable=False),
        Column("head_sha", sa.String, nullable=False),
        Column("head_ref", sa.Text, nullable=False),
        Column("base_ref", sa.Text, nullable=False),
        Column("draft", sa.Boolean, nullable=False),
        Column("updated_at", TIME, nullable=False),
        Column("head_since", TIME, nullable=False),
        Column("base_changed_at", TIME),
        Column("judged_base_tip", sa.String),
        Column("comments_read_at", TIME),
        Column("title", sa.Text, nullable=False, server_default=""),
        Column("ready_at", TIME),
        Index("ix_pull_requests_open", "repository_id", "is_open", "head_sha"),
    )
    op.create_table(
        "replicas",
        Column("id", sa.String, primary_key=True),
        Column("role", sa.String, nullable=False),
        Column("expires_at", sa.Double, nullable=False),
    )
    op.create_table(
        "repositories",
        Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        Column("installation_id", sa.BigInteger, nullable=False),
        Column("full_name", sa.Text, nullable=False),
        Column("default_branch", sa.Text, nullable=False),
        Column("active", sa.Boolean, nullable=False),
        Index("ix_repositories_full_name", "full_name"),
        Index("ix_repositories_installation_id", "installation_id"),
    )
    _create_per_repository(
        "reuses",
        Column("id", sa.String, primary_key=True),
        Column("content", sa.String, nullable=False),
        Column("head_sha", sa.String, nullable=False),
        Column("run_id", sa.BigInteger, nullable=False),
        Column("original", sa.Text, nullable=False),
        Index("ix_reuses_commit", "repository_id", "head_sha"),
        Index("ix_reuses_run", "repository_id", "run_id"),
        Index("ix_reuses_original", "repository_id", "original"),
    )
    _create_per_repository(
        "runs",
        Column("id", sa.BigInteger, primary_key=True),
        Column("head_sha", sa.String, nullable=False),
        Column("pushed_branch", sa.Text),
        Column("attempt", sa.Integer, nullable=False),
        Column("status", sa.Text, nullable=False),
        Column("conclusion", sa.Text),
        Column("imported_at", TIME, nullable=False),
        Column("content", sa.LargeBinary, nullable=False),
        Index("ix_runs_branch", "repository_id", "pushed_branch", "id"),
        Index("ix_runs_commit", "repository_id", "head_sha"),
    )
    op.create_table(
        "schedules",
        Column("name", sa.String, primary_key=True),
        Column("started_at", sa.Double, nullable=False),
    )
    _create_per_repository(
        "sources",
        Column("blob_id", sa.String, primary_key=True),
        Column("content", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "spent_tokens",
        Column("issuer", sa.String, primary_key=True),
        Column("jti", sa.String, primary_key=True),
        Column("expires_at", TIME, nullable=False),
        Index("ix_spent_tokens_expires_at", "expires_at"),
    )
    _create_per_repository(
        "stage_gates",
        Column("target", sa.Text, primary_key=True),
        Column("head_sha", sa.String, nullable=False),
        Column("asked_at", TIME, nullable=False),
        Column("is_wanted", sa.Boolean, nullable=False),
        Column("tags", sa.JSON, nullable=False),
        Column("waiters", sa.JSON, nullable=False),
        Column("seen_runs", sa.JSON, nullable=False),
        Column("generation", sa.BigInteger, nullable=False),
        Column("evaluated_at", TIME),
        Column("state", sa.String),
        Column("check_run_id", sa.BigInteger),
        Column("check_run_completed", sa.Boolean, nullable=False),
        Column("shown_digest", sa.String),
        Column("in_doubt", sa.Boolean, nullable=False),
        Index("ix_stage_gates_commit", "repository_id", "head_sha"),
        Index("ix_stage_gates_asked", "repository_id", "asked_at"),
    )
    _create_per_repository(
        "stage_needs",
        Column("target", sa.Text, primary_key=True),
        Column("check_name", sa.Text, primary_key=True),
        Column("inputs_digest", sa.String, nullable=False),
        Index("ix_stage_needs_identity", "repository_id", "check_name", "inputs_digest"),
    )
    _create_per_repository(
        "stage_verdicts",
        Column("sequence", sa.BigInteger, primary_key=True),
        Column("target", sa.Text, nullable=False),
        Column("head_sha", sa.String, nullable=False),
        Column("state", sa.String, nullable=False),
        Column("rules_version", sa.Integer, nullable=False),
        Column("decided_at", TIME, nullable=False),
        Column("content", sa.LargeBinary, nullable=False),
        Column("facts", sa.LargeBinary),
        Index("ix_stage_verdicts_target", "repository_id", "target", "sequence"),
    )
    _create_per_repository(
        "synced_chains",
        Column("user_id", sa.BigInteger, primary_key=True),
        Column("clone", sa.String, primary_key=True),
        Column("login", sa.Text, nullable=False),
        Column("sequence", sa.BigInteger, nullable=False),
        Column("hash", sa.String, nullable=False),
        Column("synced_at", TIME, nullable=False),
    )
    _create_per_repository(
        "synced_entries",
        Column("user_id", sa.BigInteger, primary_key=True),
        Column("clone", sa.String, primary_key=True),
        Column("sequence", sa.BigInteger, primary_key=True),
        Column("hash", sa.String, nullable=False),
        Column("history_sequence", sa.BigInteger, nullable=False),
        Index("ix_synced_entries_hash", "repository_id", "hash"),
    )
    op.create_table(
        "tag_lists",
        Column("repository_id", sa.BigInteger, primary_key=True, autoincrement=False),
        Column("commits", sa.JSON, nullable=False),
    )
    _create_per_repository(
        "verdicts",
        Column("sequence", sa.BigInteger, primary_key=True),
        Column("head_sha", sa.String, nullable=False),
        Column("state", sa.String, nullable=False),
        Column("rules_version", sa.Integer, nullable=False),
        Column("decided_at", TIME, nullable=False),
        Column("content", sa.LargeBinary, nullable=False),
        Column("facts", sa.LargeBinary),
        Index("ix_verdicts_commit", "repository_id", "head_sha", "sequence"),
    )
    _create_per_repository(
        "waiting_receipts",
        Column("history_sequence", sa.BigInteger, primary_key=True),
        Column("user", sa.Text, nullable=False),
        Column("commit_sha", sa.String),
        Column("branch", sa.Text),
        Column("received_at", TIME, nullable=False),
        Column("tried_for", sa.String),
        Index("ix_waiting_receipts_commit", "repository_id", "commit_sha"),
        Index("ix_waiting_receipts_branch", "repository_id", "branch"),
    )
    op.create_table(
        "watches",
        Column("repository_id", sa.BigInteger, primary_key=True, autoincrement=False),
        Column("installation_id", sa.BigInteger, nullable=False),
        Column("since", TIME, nullable=False),
        Column("listed_until", TIME),
    )
