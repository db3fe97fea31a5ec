"""Each day's sums for the charts. They are written with each entry, so reading them is cheap."""

from collections import Counter
from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any

from sqlalchemy import BigInteger
from sqlmodel import Field, Session, SQLModel, col, select

from truegreen_app.store.database import insert
from truegreen_app.store.evidence.evidence import EvidenceRow
from truegreen_app.store.ledger.labels import LabelRow, labelled
from truegreen_core.facts.evidence import Trust
from truegreen_core.history.chain import Entry
from truegreen_core.history.listing import (
    MAX_SAVED_MS,
    Figure,
    Label,
    day_of,
    own_figures,
    result_label,
)
from truegreen_core.history.sync_events import Happening

_MOST_EARLIER_RESULTS = 100


class FigureRow(SQLModel, table=True):
    __tablename__ = "daily_figures"

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    day: date = Field(primary_key=True)  # in UTC
    figure: str = Field(primary_key=True)
    amount: int = Field(sa_type=BigInteger)


def add_figures(session: Session, repository_id: int, entry: Entry, seen: Happening) -> None:
    figures = own_figures(seen)
    if seen.type == "reuse_accepted":
        figures[Figure.SAVED_MS] = _duration(session, repository_id, seen.event["reuse"])
    elif seen.type == "receipt_accepted":
        figures[Figure.FLAKY_CHECKS] = int(_shows_flakiness(session, repository_id, entry))
    for figure, amount in (+figures).items():
        row = FigureRow(
            repository_id=repository_id, day=day_of(entry, seen), figure=figure.value, amount=amount
        )
        statement = insert(session, FigureRow).values(row.model_dump())
        session.exec(
            statement.on_conflict_do_update(
                index_elements=["repository_id", "day", "figure"],
                set_={"amount": FigureRow.amount + amount},
            )
        )


def _duration(session: Session, repository_id: int, reuse: Mapping[str, Any]) -> int:
    original = session.get(EvidenceRow, (repository_id, reuse["original"]))
    return min(original.whole.receipt.duration_ms, MAX_SAVED_MS) if original else 0


def _shows_flakiness(session: Session, repository_id: int, accepted: Entry) -> bool:
    """Whether this receipt is the one that gives its identity both a pass and a failure.

    A fork's results are left out: its jobs lack the secrets, and anyone can open one.
    """

    def came_before(outcome: str) -> bool:
        value = result_label(accepted.event, outcome) or ""
        sequences = labelled(
            session,
            repository_id,
            Label.RESULT,
            value,
            limit=_MOST_EARLIER_RESULTS,
            before=accepted.sequence,
        )
        ids = select(LabelRow.value).filter_by(
            repository_id=repository_id, label=Label.RECEIPT.value
        )
        found = session.exec(ids.where(col(LabelRow.sequence).in_(sequences))).all()
        rows = (session.get(EvidenceRow, (repository_id, each)) for each in found)
        return any(row and row.whole.trust is not Trust.FORK for row in rows)

    if accepted.event["trust"] == Trust.FORK:
        return False
    outcome = accepted.event["outcome"]
    opposite = {"pass": "fail", "fail": "pass"}.get(outcome)
    return opposite is not None and came_before(opposite) and not came_before(outcome)


def figures_by_day(
    session: Session, repository_id: int, first: date, last: date
) -> dict[date, Counter[str]]:
    """Every day from `first` to `last`, in order. Index a day by `Figure`: what is absent is 0."""
    days = {first + timedelta(days=n): Counter[str]() for n in range((last - first).days + 1)}
    query = select(col(FigureRow.day), FigureRow.figure, FigureRow.amount).where(
        FigureRow.repository_id == repository_id, FigureRow.day >= first, FigureRow.day <= last
    )
    for day, figure, amount in session.exec(query):
        days[day][figure] = amount
    return days
