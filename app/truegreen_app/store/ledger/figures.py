"""Each day's sums for the charts. They are written with each entry, so reading them is cheap."""

import json
from collections import Counter
from datetime import date, timedelta

from sqlalchemy import BigInteger
from sqlmodel import Field, Session, SQLModel, col, select

from truegreen_app.store.database import insert
from truegreen_app.store.evidence.evidence import EvidenceRow
from truegreen_app.store.ledger.flaky_checks import incidents_by_day
from truegreen_core.history.chain import Entry
from truegreen_core.history.listing import (
    MAX_SAVED_MS,
    Figure,
    day_of,
    own_figures,
)
from truegreen_core.history.sync_events import Happening


class FigureRow(SQLModel, table=True):
    __tablename__ = "daily_figures"

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    day: date = Field(primary_key=True)  # in UTC
    figure: str = Field(primary_key=True)
    amount: int = Field(sa_type=BigInteger)


def add_figures(
    session: Session, repository_id: int, entry: Entry, seen: Happening, saved_ms: int
) -> None:
    for figure, amount in (own_figures(seen) + Counter({Figure.SAVED_MS: saved_ms})).items():
        add_figure(session, repository_id, day_of(entry, seen), figure, amount)


def add_figure(
    session: Session, repository_id: int, day: date, figure: Figure, amount: int
) -> None:
    row = FigureRow(repository_id=repository_id, day=day, figure=figure.value, amount=amount)
    statement = insert(session, FigureRow).values(row.model_dump())
    session.exec(
        statement.on_conflict_do_update(
            index_elements=["repository_id", "day", "figure"],
            set_={"amount": FigureRow.amount + amount},
        )
    )


def saved_by(session: Session, repository_id: int, seen: Happening) -> int:
    is_reuse = seen.type == "reuse_accepted"
    return time_of(session, repository_id, seen.event["reuse"]["original"]) if is_reuse else 0


def time_of(session: Session, repository_id: int, receipt_id: str) -> int:
    query = select(EvidenceRow.content).filter_by(repository_id=repository_id, id=receipt_id)
    content = session.exec(query).first()
    return min(int(json.loads(content)["receipt"]["duration_ms"]), MAX_SAVED_MS) if content else 0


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
    incidents = incidents_by_day(session, repository_id, first)
    for day, sums in days.items():
        sums[Figure.FLAKY_CHECKS] = incidents.get(day, 0)
    return days
