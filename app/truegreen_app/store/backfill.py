"""Gives entries that an earlier version wrote their words, flaky checks and releases' reuses.

A migration calls this, so it reads single columns: a table's model may have gained others since.
"""

import json
from contextlib import suppress

from sqlmodel import Session, col, select

from truegreen_app.store.columns import UNREADABLE
from truegreen_app.store.gates.stage_verdicts import StageVerdictRow
from truegreen_app.store.ledger.figures import saved_by
from truegreen_app.store.ledger.flaky_checks import add_check_flakes
from truegreen_app.store.ledger.ledger import LedgerHeadRow, LedgerRow
from truegreen_app.store.ledger.release_reuses import add_release_reuses
from truegreen_app.store.ledger.words import BLOCK, WordsRow, add_words
from truegreen_core.history.chain import Entry
from truegreen_core.history.search import searchable
from truegreen_core.history.sync_events import happening
from truegreen_core.verdict.verdict import Verdict

_AT_ONCE = 8 * BLOCK


def backfill_all(session: Session) -> None:
    for repository_id, last in session.exec(
        select(LedgerHeadRow.repository_id, LedgerHeadRow.sequence)
    ).all():
        failed: set[tuple[str, str]] = set()
        for first in range(0, last + 1, _AT_ONCE):
            entries = lacking_words(session, repository_id, first, first + _AT_ONCE - 1)
            backfill(session, repository_id, entries, failed)


def lacking_words(session: Session, repository_id: int, first: int, last: int) -> list[Entry]:
    """Oldest first. A damaged entry is left for `ledger verify` to report."""
    listed = select(WordsRow.sequence).filter_by(repository_id=repository_id)
    query = select(LedgerRow.sequence, LedgerRow.recorded_at, LedgerRow.event).where(
        LedgerRow.repository_id == repository_id,
        col(LedgerRow.sequence).between(first, last),
        col(LedgerRow.sequence).not_in(listed.where(col(WordsRow.sequence).between(first, last))),
    )
    entries = []
    for sequence, at, event in session.exec(query.order_by(col(LedgerRow.sequence))):
        with suppress(*UNREADABLE):
            content = {"sequence": sequence, "recorded_at": at, "event": json.loads(event)}
            entries.append(Entry(**content, previous="", hash=""))
    return entries


def backfill(
    session: Session,
    repository_id: int,
    entries: list[Entry],
    failed: set[tuple[str, str]] | None = None,
) -> None:
    """`failed` gathers the checks and inputs that have failed, when a whole ledger is read.

    Any other receipt is then known to show no flake, which spares a query for nearly each.
    """
    listed = []
    for entry in entries:
        with suppress(*UNREADABLE):
            seen = happening(entry)
            saved_ms = saved_by(session, repository_id, seen)
            listed.append((entry.sequence, searchable(seen, saved_ms), saved_ms))
    add_words(session, repository_id, listed)
    verdicts = select(StageVerdictRow.content).filter_by(repository_id=repository_id)
    for entry in entries:
        with suppress(*UNREADABLE):
            event = entry.event
            if event["type"] == "receipt_accepted":
                inputs = (event["check"], event["inputs_digest"])
                if failed is not None and event["outcome"] == "fail":
                    failed.add(inputs)
                if failed is None or inputs in failed:
                    add_check_flakes(session, repository_id, entry)
            elif event["type"] == "stage_verdict_reached":
                content = session.exec(verdicts.filter_by(sequence=entry.sequence)).first()
                verdict = Verdict.model_validate_json(content or "")
                add_release_reuses(session, repository_id, entry, verdict)
