"""What the App itself knows of a task that agents report on: its pull requests and their gates."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session, col, select

from truegreen_app.store.evidence.evidence import EvidenceRow
from truegreen_app.store.evidence.reuses import ReuseRow
from truegreen_app.store.liveness import running_now
from truegreen_app.store.subjects.pull_origins import pull_origins
from truegreen_app.store.subjects.subjects import HeadRow
from truegreen_app.store.views.overview import OpenPull, open_pulls_with_verdicts
from truegreen_core.exchange.liveness import Running
from truegreen_core.history.plans import Task

MAX_RECEIPTS = 8


@dataclass(frozen=True)
class TaskPull:
    open: OpenPull
    receipts: list[tuple[str, str | None, str]]  # id, check and outcome; the newest first


@dataclass(frozen=True)
class TaskNow:
    pulls: list[TaskPull]
    running: list[Running]


def tasks_now(
    session: Session, repository_id: int, plan: str | None, tasks: Collection[Task], now: datetime
) -> dict[str, TaskNow]:
    """A task's pull request is an open one that has its branch, or has had its commit."""
    pulls = open_pulls_with_verdicts(session, repository_id)
    numbers = [each.pull.number for each in pulls]
    origins = pull_origins(session, repository_id, numbers).values()
    # A fork's branch may have any name.
    forks = {each.number for each in origins if each.head_repository_id != repository_id}
    heads = select(HeadRow.number, HeadRow.head_sha).filter_by(repository_id=repository_id)
    had = session.exec(heads.where(col(HeadRow.number).in_(numbers))).all()
    running = running_now(session, repository_id, now)
    found = {}
    for task in tasks:
        branches, commits = task.unmerged("branch"), task.unmerged("commit")
        its = {number for number, head in had if head in commits}
        its |= {each.pull.number for each in pulls if each.pull.head_ref in branches} - forks
        found[task.task_ref] = TaskNow(
            [_with_receipts(session, each) for each in pulls if each.pull.number in its],
            [
                each
                for each in running
                if each.activity.task_ref == task.task_ref
                and (plan is None or each.activity.plan_name in (None, plan))
            ],
        )
    return found


def _with_receipts(session: Session, of: OpenPull) -> TaskPull:
    on_head = {"repository_id": of.pull.repository_id, "head_sha": of.pull.head_sha}
    shown = (
        EvidenceRow.received_at,
        EvidenceRow.id,
        col(EvidenceRow.check_name),
        EvidenceRow.outcome,
    )
    reused = session.exec(select(ReuseRow.original).filter_by(**on_head).distinct()).all()
    originals = select(*shown).filter_by(repository_id=of.pull.repository_id)
    rows = {
        *session.exec(select(*shown).filter_by(**on_head)),
        *session.exec(originals.where(col(EvidenceRow.id).in_(reused))),
    }
    newest = sorted(rows, key=lambda row: row[:2], reverse=True)[:MAX_RECEIPTS]
    return TaskPull(of, [(receipt, check, outcome) for _, receipt, check, outcome in newest])
