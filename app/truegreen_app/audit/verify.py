"""Verifies a whole ledger, a stretch at a time, while the App goes on writing to it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date

from sqlmodel import Session, col, func, select

from truegreen_app.audit.entries import verify_stretch
from truegreen_app.audit.problems import Problem
from truegreen_app.audit.sums import Recount, Sums
from truegreen_app.audit.surroundings import check_surroundings
from truegreen_app.store.columns import UNREADABLE
from truegreen_app.store.database import Database
from truegreen_app.store.ledger.checkpoints import CheckpointRow
from truegreen_app.store.ledger.figures import FigureRow
from truegreen_app.store.ledger.flaky_checks import incidents_by_day
from truegreen_app.store.ledger.ledger import LedgerRow, ledger_head
from truegreen_app.store.ledger.words import WordsRow
from truegreen_core.history.chain import GENESIS, ChainHead
from truegreen_core.history.listing import Figure

MAX_LISTED = 50
_BACKFILLED = (Figure.SAVED_MS, Figure.FLAKY_CHECKS)


@dataclass(frozen=True)
class Anchor:
    """A head that was noted elsewhere, and that the ledger must still pass through."""

    head: ChainHead
    source: str


@dataclass
class Verification:
    head: ChainHead
    anchors: int = 0
    problem_count: int = 0
    problems: list[Problem] = field(default_factory=list)  # the first of them

    @property
    def is_intact(self) -> bool:
        return self.problem_count == 0

    def add(self, problems: Iterable[Problem]) -> None:
        for problem in problems:
            self.problem_count += 1
            if len(self.problems) < MAX_LISTED:
                self.problems.append(problem)


def verify_ledger(
    database: Database, repository_id: int, anchors: Iterable[Anchor] = ()
) -> Verification:
    end, stored_sums, unsettled = _head_and_sums(database, repository_id)
    result, head, recount = Verification(end), ChainHead(), Recount(repository_id)
    while head.sequence < end.sequence:
        with database.reading() as session:
            stretch = verify_stretch(session, repository_id, head, end.sequence)
            for entry in stretch.intact:
                recount.add(session, entry)
        result.add(stretch.problems)
        head = stretch.head
    if head.hash and head != end:
        result.add([Problem("head-differs", "The recorded head is another.", end.sequence)])
    if result.is_intact:  # otherwise the sums are off for a reason that is told already
        result.add(_compare_sums(recount.sums, stored_sums, unsettled))
    with database.reading() as session:
        for anchor in anchors:
            result.anchors += 1
            result.add(check_anchor(session, repository_id, anchor))
        if row := session.get(CheckpointRow, repository_id):
            result.add(check_anchor(session, repository_id, checkpoint_anchor(row)))
        try:
            result.add(check_surroundings(session, repository_id))
        except UNREADABLE as error:
            cause = f"Something stored beside the ledger cannot be read: {type(error).__name__}."
            result.add([Problem("unreadable", cause)])
    return result


def checkpoint_anchor(row: CheckpointRow) -> Anchor:
    return Anchor(ChainHead(sequence=row.sequence, hash=row.hash), "the App's own checkpoint")


def check_anchor(session: Session, repository_id: int, anchor: Anchor) -> Iterator[Problem]:
    sequence = anchor.head.sequence
    query = select(LedgerRow.hash).filter_by(repository_id=repository_id, sequence=sequence)
    stored = session.exec(query).first() if sequence else GENESIS
    if stored is None:
        cause = f"The ledger lacks it, though {anchor.source} names it."
        yield Problem("ledger-shortened", cause, sequence)
    elif stored != anchor.head.hash:
        cause = f"The ledger was rewritten here or earlier: {anchor.source} has another hash."
        yield Problem("ledger-rewritten", cause, sequence)


def _head_and_sums(database: Database, repository_id: int) -> tuple[ChainHead, Sums, Sequence[str]]:
    """With the figures that are not complete yet. All as of one moment, since an append is one."""
    query = select(col(FigureRow.day), FigureRow.figure, FigureRow.amount)
    query = query.filter_by(repository_id=repository_id)
    while True:
        with database.reading() as session:
            head = ledger_head(session, repository_id)
            unsettled = _BACKFILLED if _awaits_backfill(session, repository_id, head) else ()
            rows = session.exec(query).all()
            flakes = incidents_by_day(session, repository_id, date.min)
        with database.reading() as session:
            if ledger_head(session, repository_id) == head:
                # The charts take this one from the incidents, whatever an earlier release summed.
                flaky = Figure.FLAKY_CHECKS.value
                sums = {(day, figure): amount for day, figure, amount in rows if figure != flaky}
                return head, Sums(sums | {(day, flaky): n for day, n in flakes.items()}), unsettled


def _awaits_backfill(session: Session, repository_id: int, head: ChainHead) -> bool:
    """Whether a replica of an earlier release has appended since the last sweep."""
    checkpoint = session.get(CheckpointRow, repository_id)
    swept = checkpoint.sequence if checkpoint else 0
    listed = select(func.count()).where(
        WordsRow.repository_id == repository_id, WordsRow.sequence > swept
    )
    return session.exec(listed).one() < head.sequence - swept


def _compare_sums(counted: Sums, stored: Sums, unsettled: Sequence[str]) -> Iterator[Problem]:
    for key in sorted(counted.keys() | stored.keys()):
        day, figure = key
        if counted[key] != stored[key] and figure not in unsettled:
            cause = (
                f"The charts have {stored[key]} for {figure} on {day}, the ledger {counted[key]}."
            )
            yield Problem("figure-differs", cause)
