"""What happened to one commit and to the pull requests that have had it as their head."""

from collections.abc import Sequence

from sqlmodel import Session, col, select

from truegreen_app.store.ledger.ledger import LedgerRow

MAX_STEPS = 40
MAX_PULLS = 5
# Verdicts, what people did about them, and how it ended.
_STEPS = (
    "verdict_reached",
    "definitions_approved",
    "override_requested",
    "rerun_requested",
    "checks_started",
    "requirement_changed",
    "command_refused",
    "task_merged",
    "task_unmerged",
)


def timeline_of(
    session: Session, repository_id: int, sha: str, numbers: Sequence[int]
) -> list[LedgerRow]:
    """The newest first."""
    query = select(LedgerRow).filter_by(repository_id=repository_id)
    # Joined to nothing, the type cannot tempt the planner away from the narrower indexes.
    query = query.where(col(LedgerRow.type).concat("").in_(_STEPS))
    query = query.order_by(col(LedgerRow.sequence).desc()).limit(MAX_STEPS)
    of_pulls = (query.filter_by(pull_request=number) for number in numbers[-MAX_PULLS:])
    queries = [query.filter_by(commit_sha=sha), *of_pulls]
    rows = {row.sequence: row for each in queries for row in session.exec(each)}
    return [rows[sequence] for sequence in sorted(rows, reverse=True)]
