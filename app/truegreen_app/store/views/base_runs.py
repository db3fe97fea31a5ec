"""What a pull request's tests are compared with: the base's runs, and its own earlier ones."""

import json
from collections.abc import Collection

from sqlmodel import Session, col, select

from truegreen_app.store.evidence.evidence import EvidenceRow
from truegreen_app.store.evidence.reuses import ReuseRow
from truegreen_app.store.ledger.ledger import LedgerRow
from truegreen_app.store.subjects.subjects import HeadRow
from truegreen_core.receipts.outcome import Outcome

MERGES_READ = 200
EARLIER_RECEIPTS_READ = 500


def tested_heads(
    session: Session, repository_id: int, commits: Collection[str]
) -> dict[str, list[tuple[str, int | None]]]:
    merges = select(LedgerRow.event).filter_by(repository_id=repository_id, type="task_merged")
    found: dict[str, list[tuple[str, int | None]]] = {}
    for text in session.exec(merges.order_by(col(LedgerRow.sequence).desc()).limit(MERGES_READ)):
        if (merged := json.loads(text)).get("merge_sha") in commits:
            found[merged["merge_sha"]] = [(merged["head_sha"], merged["pull_request"])]
    own: set[str | None] = set()
    for column in (col(EvidenceRow.head_sha), col(ReuseRow.head_sha)):
        query = select(column).filter_by(repository_id=repository_id).where(column.in_(commits))
        own.update(session.exec(query.distinct()))
    for commit in filter(None, own):
        found.setdefault(commit, []).append((commit, None))
    return found


def runs_since_a_failure(session: Session, repository_id: int, number: int) -> list[EvidenceRow]:
    """On any head that the pull request has had, newest first. None if none of them failed."""
    heads = select(HeadRow.head_sha).filter_by(repository_id=repository_id, number=number)
    query = select(EvidenceRow).filter_by(repository_id=repository_id)
    query = query.where(col(EvidenceRow.head_sha).in_(heads), col(EvidenceRow.run_id).is_not(None))
    if session.exec(query.filter_by(outcome=Outcome.FAIL.value).limit(1)).first() is None:
        return []
    newest_first = (col(EvidenceRow.run_id).desc(), col(EvidenceRow.received_at).desc())
    query = query.order_by(*newest_first, col(EvidenceRow.id))
    return list(session.exec(query.limit(EARLIER_RECEIPTS_READ)))


def stored_receipt(session: Session, repository_id: int, receipt_id: str) -> EvidenceRow:
    return session.get_one(EvidenceRow, (repository_id, receipt_id))
