"""Workflow runs with their job receipts, kept after GitHub deletes them."""

from collections.abc import Collection, Iterable
from datetime import datetime

from sqlalchemy import BigInteger, Index
from sqlmodel import Field, Session, SQLModel, col, select

from truegreen_app.store.columns import Compressed, UserText, digest
from truegreen_app.store.database import lock_or_add
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.history.gate_events import ImportedRun

MAX_BRANCH_RUNS = 200

Progress = tuple[int, str, str | None]  # attempt, status, conclusion


class RunRow(SQLModel, table=True):
    __tablename__ = "runs"
    __table_args__ = (
        Index("ix_runs_commit", "repository_id", "head_sha"),
        Index("ix_runs_branch", "repository_id", "pushed_branch", "id"),
    )

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    id: int = Field(primary_key=True, sa_type=BigInteger)
    head_sha: str
    pushed_branch: str | None = Field(sa_type=UserText)  # only for a `push` run
    attempt: int
    status: str = Field(sa_type=UserText)
    conclusion: str | None = Field(sa_type=UserText)
    imported_at: datetime
    content: bytes = Field(sa_type=Compressed)  # a WorkflowRun as JSON


def known_runs(session: Session, repository_id: int, head_sha: str) -> tuple[WorkflowRun, ...]:
    query = select(RunRow).filter_by(repository_id=repository_id, head_sha=head_sha)
    rows = session.exec(query.order_by(col(RunRow.id)))
    return tuple(WorkflowRun.model_validate_json(row.content) for row in rows)


def earlier_push_runs(
    session: Session, repository_id: int, branches: Collection[str], head_sha: str
) -> tuple[WorkflowRun, ...]:
    """The newest `push` runs on the other commits of these branches."""
    query = select(RunRow).where(
        RunRow.repository_id == repository_id,
        col(RunRow.pushed_branch).in_(branches),
        RunRow.head_sha != head_sha,
    )
    rows = session.exec(query.order_by(col(RunRow.id).desc()).limit(MAX_BRANCH_RUNS))
    return tuple(WorkflowRun.model_validate_json(row.content) for row in rows)


def run_progress(session: Session, repository_id: int, ids: Collection[int]) -> dict[int, Progress]:
    query = select(RunRow.id, RunRow.attempt, RunRow.status, RunRow.conclusion).where(
        RunRow.repository_id == repository_id, col(RunRow.id).in_(ids)
    )
    return {run: (attempt, status, ending) for run, attempt, status, ending in session.exec(query)}


def import_runs(
    session: Session, repository_id: int, runs: Iterable[WorkflowRun], now: datetime
) -> tuple[ImportedRun, ...]:
    """Store what is new about each run. Returns the finished ones that changed."""
    imported = []
    for run in runs:
        content = run.model_dump_json().encode()
        new = RunRow(
            repository_id=repository_id,
            imported_at=now,
            pushed_branch=run.head_branch if run.event == "push" else None,
            content=b"",
            **run.model_dump(include={"id", "head_sha", "attempt", "status", "conclusion"}),
        )
        row = lock_or_add(session, new)
        if row.content == content or row.attempt > run.attempt:
            continue
        row.sqlmodel_update(new.model_dump(), update={"content": content})
        if run.is_finished:
            summary = run.model_dump(include={"id", "attempt", "path", "event", "conclusion"})
            imported.append(ImportedRun(**summary, jobs=len(run.jobs), digest=digest(content)))
    return tuple(imported)
