"""Completes the first digits of a commit's id."""

from sqlmodel import Session, col, select

from truegreen_app.store.gates.verdicts import VerdictRow
from truegreen_app.store.subjects.subjects import HeadRow, MergeGroupRow


def heads_beginning(session: Session, repository_id: int, start: str) -> list[str]:
    """The commits that have a gate. At most a few: two are enough to make `start` ambiguous."""
    found: set[str] = set()
    for table in (HeadRow, MergeGroupRow, VerdictRow):
        head = col(table.head_sha)
        query = select(head).where(
            col(table.repository_id) == repository_id, head.between(start, start.ljust(64, "f"))
        )
        found.update(session.exec(query.distinct().limit(2)))
    return sorted(found)
