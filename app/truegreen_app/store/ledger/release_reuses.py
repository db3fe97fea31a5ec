"""The time that a release or deployment gate saved by reusing a pass, with no job to report it."""

from collections.abc import Iterable

from sqlmodel import Session, col, delete, select

from truegreen_app.store.ledger.figures import add_figure, time_of
from truegreen_app.store.ledger.ledger import LedgerRow
from truegreen_app.store.ledger.words import WordsRow, add_words
from truegreen_core.history.chain import Entry
from truegreen_core.history.listing import Figure, day_of
from truegreen_core.history.search import Mark, searchable
from truegreen_core.history.sync_events import happening
from truegreen_core.verdict.verdict import State, Verdict

_REUSING_TYPES = ("reuse_accepted", "stage_verdict_reached")


def add_release_reuses(
    session: Session, repository_id: int, entry: Entry, verdict: Verdict
) -> None:
    """A receipt counts once for a commit, however many verdicts and jobs rely on it there."""
    if not (reused := reused_in(verdict)):
        return
    new = first_reused_at(session, repository_id, entry, reused)
    saved_ms, seen = sum(time_of(session, repository_id, each) for each in new), happening(entry)
    session.exec(delete(WordsRow).filter_by(repository_id=repository_id, sequence=entry.sequence))
    words = searchable(seen, saved_ms, sorted(reused))
    add_words(session, repository_id, [(entry.sequence, words, saved_ms)])
    add_figure(session, repository_id, day_of(entry, seen), Figure.SAVED_MS, saved_ms)


def reused_in(verdict: Verdict) -> set[str]:
    reused = {e.evidence for e in verdict.findings if e.code == "check-reused" and e.evidence}
    return set() if verdict.state is State.WAITING else reused


def first_reused_at(
    session: Session, repository_id: int, entry: Entry, receipts: Iterable[str]
) -> list[str]:
    """Those that no job or verdict reused for the entry's commit before it."""
    earlier = select(LedgerRow.sequence).where(
        LedgerRow.repository_id == repository_id,
        LedgerRow.commit_sha == entry.event["head_sha"],
        (col(LedgerRow.type) + "").in_(_REUSING_TYPES),  # an expression, so the commit's index wins
    )
    texts = select(WordsRow.public).filter_by(repository_id=repository_id)
    before = [each for each in session.exec(earlier) if each < entry.sequence]
    counted = "".join(session.exec(texts.where(col(WordsRow.sequence).in_(before))))
    return [each for each in receipts if Mark.RECEIPT.of(each) not in counted]
