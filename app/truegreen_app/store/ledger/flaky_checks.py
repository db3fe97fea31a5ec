"""Each failure of a check that also passed on the same inputs, in a job of the repository.

A fork's results are left out: its jobs lack the secrets, and anyone can open one. A developer's
are self-reported.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from sqlalchemy import BigInteger, Index
from sqlmodel import Field, Session, SQLModel, col, func, select

from truegreen_app.store.columns import UserText
from truegreen_app.store.database import add_if_absent
from truegreen_app.store.evidence.evidence import EvidenceRow
from truegreen_app.store.ledger.labels import LabelRow, labelled
from truegreen_core.facts.evidence import Trust
from truegreen_core.history.chain import Entry
from truegreen_core.history.listing import Label, result_label

MOST_EARLIER_RESULTS = 100


class CheckFlakeRow(SQLModel, table=True):
    __tablename__ = "check_flakes"
    __table_args__ = (
        Index("ix_check_flakes_day", "repository_id", "day", "check_name"),
        Index("ix_check_flakes_check", "repository_id", "check_name", "sequence"),
        Index("ix_check_flakes_passed", "repository_id", "passed"),
    )

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    failed: str = Field(primary_key=True)  # a receipt's id. Each failure counts once
    passed: str
    check_name: str = Field(sa_type=UserText)
    # The entry of the later of the two receipts, and its day in UTC.
    sequence: int = Field(sa_type=BigInteger)
    day: date


@dataclass(frozen=True)
class FlakyCheck:
    name: str
    incidents: int
    latest: CheckFlakeRow


def add_check_flakes(session: Session, repository_id: int, accepted: Entry) -> None:
    """For a `receipt_accepted`, whose earlier entries have their labels."""
    event = accepted.event
    opposite = {"pass": "fail", "fail": "pass"}.get(event["outcome"])
    if opposite is None or event["trust"] != Trust.CI:
        return
    for other in _earlier(session, repository_id, event, opposite, accepted.sequence):
        failed, passed = (other, event["id"]) if opposite == "fail" else (event["id"], other)
        row = CheckFlakeRow(
            repository_id=repository_id,
            failed=failed,
            passed=passed,
            check_name=event["check"],
            sequence=accepted.sequence,
            day=datetime.fromisoformat(accepted.recorded_at).date(),
        )
        add_if_absent(session, row)
        if opposite == "pass":
            return


def _earlier(
    session: Session, repository_id: int, event: Mapping[str, Any], outcome: str, before: int
) -> Iterator[str]:
    """The receipts with this outcome on the same inputs, newest first, less those counted."""
    value = result_label(event, outcome) or ""
    sequences = labelled(
        session, repository_id, Label.RESULT, value, limit=MOST_EARLIER_RESULTS, before=before
    )
    labels = select(LabelRow.label, LabelRow.value).filter_by(repository_id=repository_id)
    counted = select(CheckFlakeRow.failed).filter_by(repository_id=repository_id)
    contents = select(EvidenceRow.content).filter_by(repository_id=repository_id)
    for sequence in sequences:
        receipt = dict(session.exec(labels.filter_by(sequence=sequence)).all())[Label.RECEIPT]
        if session.exec(counted.filter_by(failed=receipt)).first():
            return  # and so are all before it
        content = session.exec(contents.filter_by(id=receipt)).first()
        if content and json.loads(content)["trust"] == Trust.CI:
            yield receipt


def incidents_by_day(session: Session, repository_id: int, first: date) -> dict[date, int]:
    day = col(CheckFlakeRow.day)
    query = select(day, func.count()).filter_by(repository_id=repository_id).where(day >= first)
    return dict(session.exec(query.group_by(day)).all())


def incidents_by_check(session: Session, repository_id: int, first: date) -> dict[str, int]:
    """Since that day, the most frequent first."""
    name, times = col(CheckFlakeRow.check_name), func.count()
    query = select(name, times).filter_by(repository_id=repository_id)
    query = query.where(CheckFlakeRow.day >= first).group_by(name).order_by(times.desc(), name)
    return dict(session.exec(query).all())


def with_latest(session: Session, repository_id: int, name: str, incidents: int) -> FlakyCheck:
    query = select(CheckFlakeRow).filter_by(repository_id=repository_id, check_name=name)
    query = query.order_by(col(CheckFlakeRow.sequence).desc()).limit(1)
    return FlakyCheck(name, incidents, session.exec(query).one())


def check_flake_of(session: Session, repository_id: int, receipt: str) -> CheckFlakeRow | None:
    """One incident that this receipt is a side of."""
    passed = select(CheckFlakeRow).filter_by(repository_id=repository_id, passed=receipt).limit(1)
    return session.get(CheckFlakeRow, (repository_id, receipt)) or session.exec(passed).first()
