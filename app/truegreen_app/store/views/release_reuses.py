"""The verdicts on releases and deployments for which a receipt saved a run."""

from sqlmodel import Session

from truegreen_app.store.ledger.release_reuses import first_reused_at
from truegreen_app.store.ledger.words import times_saved
from truegreen_app.store.views.history import HistoryFilter, history_page
from truegreen_core.history.chain import Entry

VERDICTS_READ = 200


def releases_that_reused(session: Session, repository_id: int, receipt_id: str) -> list[Entry]:
    """Newest first, and counted as Trends counts them."""
    wanted = HistoryFilter(types=("stage_verdict_reached",), receipt=receipt_id)
    rows = history_page(session, repository_id, wanted, limit=VERDICTS_READ).rows
    saved = times_saved(session, repository_id, [row.sequence for row in rows])
    entries = (row.entry for row in rows if saved.get(row.sequence))
    return [e for e in entries if first_reused_at(session, repository_id, e, [receipt_id])]
