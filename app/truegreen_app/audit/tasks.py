"""Finds the task and plan that a pull request belongs to. Both are self-reported."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sqlmodel import Session, col, select

from truegreen_app.store.evidence.evidence import EvidenceRow
from truegreen_app.store.ledger.labels import labelled
from truegreen_app.store.ledger.ledger import LedgerRow
from truegreen_app.store.views.history import rows_at
from truegreen_core.history.listing import Label
from truegreen_core.history.merge_events import Task
from truegreen_core.history.sync_events import happening

MAX_CLUES = 200

Clue = Mapping[str, Any]


def task_of(
    session: Session, repository_id: int, commits: Sequence[str], branch: str | None
) -> Task:
    """`commits` begins with the head. A fork's branch is None: its name says nothing here."""
    clues = [*_of_commits(session, repository_id, commits)]
    if branch:
        clues += _of_branch(session, repository_id, branch)
    task_ref = next((clue["task_ref"] for clue in clues if clue.get("task_ref")), None)
    if task_ref:
        clues = [clue for clue in clues if clue.get("task_ref") == task_ref]
        clues += _labelled(session, repository_id, Label.TASK, task_ref)
    plan_name = next((clue["plan_name"] for clue in clues if clue.get("plan_name")), None)
    waves = (clue.get("plan_wave") for clue in clues if clue.get("plan_name") == plan_name)
    plan_wave = next((wave for wave in waves if wave is not None), None)
    return Task(task_ref=task_ref, plan_name=plan_name, plan_wave=plan_wave)


def _of_commits(session: Session, repository_id: int, commits: Sequence[str]) -> Iterator[Clue]:
    yield from _of_receipts(session, repository_id, commits[:1])
    query = select(LedgerRow.sequence, LedgerRow.type).filter_by(repository_id=repository_id)
    found = session.exec(query.where(col(LedgerRow.commit_sha).in_(commits)))
    sequences = [n for n, kind in found if kind in ("verification_executed", "task_complete")]
    yield from _newest_first(session, repository_id, sorted(sequences)[-MAX_CLUES:])
    # A head that only reused evidence has no receipt of its own.
    yield from _of_receipts(session, repository_id, commits[1:])


def _of_receipts(session: Session, repository_id: int, commits: Sequence[str]) -> Iterator[Clue]:
    query = select(EvidenceRow).filter_by(repository_id=repository_id)
    query = query.where(col(EvidenceRow.head_sha).in_(commits))
    for row in session.exec(query.order_by(col(EvidenceRow.received_at).desc()).limit(MAX_CLUES)):
        yield row.whole.receipt.model_dump(include=set(Task.model_fields))


def _of_branch(session: Session, repository_id: int, branch: str) -> Iterator[Clue]:
    for clue in _labelled(session, repository_id, Label.BRANCH, branch):
        if clue.get("type") == "task_merged":
            return  # all before it is about earlier work under the same name
        yield clue


def _labelled(session: Session, repository_id: int, label: Label, value: str) -> Iterator[Clue]:
    sequences = labelled(session, repository_id, label, value, limit=MAX_CLUES)
    return _newest_first(session, repository_id, sequences)


def _newest_first(session: Session, repository_id: int, sequences: list[int]) -> Iterator[Clue]:
    for row in reversed(rows_at(session, repository_id, sequences)):
        event = happening(row.entry).event
        yield event.get("receipt", event)
