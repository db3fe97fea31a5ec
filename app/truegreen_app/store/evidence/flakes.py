"""Each time that a test both failed and passed on the same inputs, in a job of the repository."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import BigInteger, Index, func
from sqlmodel import Field, Session, SQLModel, col, select

from truegreen_app.store.columns import UserText, digest
from truegreen_app.store.database import add_if_absent
from truegreen_app.store.evidence.evidence import EvidenceRow
from truegreen_core.facts.evidence import Evidence, Trust
from truegreen_core.planning.known_failures.rules import title_of
from truegreen_core.receipts.flakiness import flakes_of
from truegreen_core.receipts.outcome import Outcome

_OTHER_RUNS_READ = 10


class FlakeRow(SQLModel, table=True):
    __tablename__ = "flakes"
    __table_args__ = (
        Index("ix_flakes_latest", "repository_id", "test_key", "seen_at"),
        Index("ix_flakes_failed", "repository_id", "failed"),
        Index("ix_flakes_passed", "repository_id", "passed"),
    )

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    test_key: str = Field(primary_key=True)  # a name can be too long for an index
    failed: str = Field(primary_key=True)  # a receipt's id. Each failure counts once
    passed: str
    title: str = Field(sa_type=UserText)  # the check, or the command
    test: str = Field(sa_type=UserText)
    seen_at: datetime


def add_flakes(session: Session, repository_id: int, new: Evidence) -> None:
    """Anyone can make a fork's tests fail, and a developer's runs are self-reported."""
    if not _counts(new):
        return
    others = (each.receipt for each in _same_inputs(session, repository_id, new) if _counts(each))
    title = title_of(new)
    for flake in flakes_of(new.receipt, others):
        row = FlakeRow(
            repository_id=repository_id,
            test_key=_key(title, flake.test),
            title=title,
            seen_at=new.received_at,
            **flake._asdict(),
        )
        add_if_absent(session, row)


def _counts(evidence: Evidence) -> bool:
    receipt = evidence.receipt
    is_of_a_commit = receipt.is_bound and not (receipt.is_dirty or evidence.deployment)
    return evidence.trust is Trust.CI and receipt.tests is not None and is_of_a_commit


def _same_inputs(session: Session, repository_id: int, new: Evidence) -> list[Evidence]:
    receipt = new.receipt
    query = select(EvidenceRow).filter_by(
        repository_id=repository_id, check_name=receipt.check, variant=receipt.variant
    )
    if new.inputs_digest:
        query = query.filter_by(inputs_digest=new.inputs_digest)
    else:
        query = query.filter_by(head_sha=new.head_sha)
    query = query.where(EvidenceRow.id != receipt.id, col(EvidenceRow.run_id).is_not(None))
    query = query.order_by(col(EvidenceRow.received_at).desc(), col(EvidenceRow.id))
    outcomes = (Outcome.FAIL,) if receipt.is_green else (Outcome.PASS, Outcome.FAIL)
    return [
        row.evidence
        for outcome in outcomes
        for row in session.exec(query.filter_by(outcome=outcome.value).limit(_OTHER_RUNS_READ))
    ]


def most_flaky(
    session: Session,
    repository_id: int,
    limit: int,
    keys: Collection[str] | None = None,
    since: datetime | None = None,
) -> list[tuple[int, FlakeRow]]:
    """Each test's number of flakes, with its latest. The most frequent come first."""
    key, times = col(FlakeRow.test_key), func.count()
    query = select(key, times).filter_by(repository_id=repository_id).group_by(key)
    if since:
        query = query.where(FlakeRow.seen_at >= since)
    if keys is not None:
        query = query.where(key.in_(keys))
    counted = session.exec(query.order_by(times.desc(), key).limit(limit)).all()
    latest = select(FlakeRow).filter_by(repository_id=repository_id)
    latest = latest.order_by(col(FlakeRow.seen_at).desc(), col(FlakeRow.failed)).limit(1)
    return [(n, session.exec(latest.filter_by(test_key=each)).one()) for each, n in counted]


def flaky_among(
    session: Session, repository_id: int, title: str, tests: Collection[str]
) -> list[tuple[int, FlakeRow]]:
    return most_flaky(session, repository_id, len(tests), [_key(title, each) for each in tests])


def flakes_shown_by(session: Session, repository_id: int, receipt: str) -> list[FlakeRow]:
    """One for each test that failed or passed in this receipt, and did the other in another."""
    query = select(FlakeRow).filter_by(repository_id=repository_id)
    sides = (query.filter_by(passed=receipt), query.filter_by(failed=receipt))
    found = {row.test: row for side in sides for row in session.exec(side)}
    return [found[test] for test in sorted(found)]


def _key(title: str, test: str) -> str:
    return digest(repr((title, test)).encode())[:32]
