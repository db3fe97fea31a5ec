"""Where a receipt was reused."""

from sqlmodel import Session, col, func, select

from truegreen_app.store.reuses import ReuseRow
from truegreen_core.facts.evidence import Reuse

MAX_LISTED = 100


def reuses_of(session: Session, repository_id: int, receipt_id: str) -> tuple[list[Reuse], int]:
    """Those of the latest runs, and how many there are in all."""
    of_it = (col(ReuseRow.repository_id) == repository_id, col(ReuseRow.original) == receipt_id)
    # Plus zero, or SQLite walks all of the repository's reuses by run to spare itself the sort.
    newest_first = (col(ReuseRow.run_id) + 0).desc()
    query = select(ReuseRow.content).where(*of_it).order_by(newest_first).limit(MAX_LISTED)
    count = session.exec(select(func.count()).where(*of_it)).one()
    return list(map(Reuse.model_validate_json, session.exec(query))), count
