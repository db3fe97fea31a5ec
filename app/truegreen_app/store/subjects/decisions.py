"""People's commands as they arrived, and the decisions that came of them."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from sqlalchemy import BigInteger, Index
from sqlmodel import Field, Session, SQLModel, col, select

from truegreen_app.store.columns import UserText
from truegreen_app.store.subjects.subjects import PullRequestRow
from truegreen_core.facts.decisions import Approval, Decision, Override, RefusedCommand, Request

Kind = TypeVar("Kind", bound=Decision)
_KINDS: dict[type[Decision], str] = {
    Approval: "approval",
    Override: "override",
    RefusedCommand: "refused",
    Request: "request",
}


class CommandRow(SQLModel, table=True):
    __tablename__ = "commands"

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    # "comment-ID-LINE" or "button-GUID", so a command that is found twice is carried out once.
    source: str = Field(primary_key=True)
    via: str  # comment, button, page or api
    name: str = Field(sa_type=UserText)
    argument: str = Field(default="", sa_type=UserText)
    sender: str = Field(sa_type=UserText)
    sent_at: datetime
    number: int | None = Field(default=None, sa_type=BigInteger)  # a comment names a pull request
    head_sha: str | None = None  # and a button names a commit
    handled: bool = False


class DecisionRow(SQLModel, table=True):
    __tablename__ = "decisions"
    __table_args__ = (Index("ix_decisions_pull_request", "repository_id", "number"),)

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    source: str = Field(primary_key=True)
    number: int = Field(primary_key=True, sa_type=BigInteger)
    kind: str
    decided_at: datetime
    content: str  # a Decision as JSON


@dataclass(frozen=True)
class Decisions:
    approvals: tuple[Approval, ...]
    overrides: tuple[Override, ...]
    refused_commands: tuple[RefusedCommand, ...]
    requests: tuple[Request, ...]


def add_decision(session: Session, command: CommandRow, number: int, decision: Decision) -> None:
    session.add(
        DecisionRow(
            repository_id=command.repository_id,
            source=command.source,
            number=number,
            kind=_KINDS[type(decision)],
            decided_at=decision.decided_at,
            content=decision.model_dump_json(),
        )
    )


def decisions_on(session: Session, repository_id: int, number: int) -> Decisions:
    query = select(DecisionRow).filter_by(repository_id=repository_id, number=number)
    rows = session.exec(query.order_by(col(DecisionRow.decided_at), col(DecisionRow.source))).all()
    return Decisions(
        _load(rows, Approval),
        _load(rows, Override),
        _load(rows, RefusedCommand),
        _load(rows, Request),
    )


def approvals_of_open_pull_requests(
    session: Session, repository_id: int
) -> dict[int, tuple[Approval, ...]]:
    still_open = select(PullRequestRow.number).filter_by(repository_id=repository_id, is_open=True)
    query = select(DecisionRow.number).filter_by(repository_id=repository_id, kind=_KINDS[Approval])
    numbers = session.exec(query.where(col(DecisionRow.number).in_(still_open)).distinct()).all()
    return {number: decisions_on(session, repository_id, number).approvals for number in numbers}


def _load(rows: Iterable[DecisionRow], kind: type[Kind]) -> tuple[Kind, ...]:
    return tuple(kind.model_validate_json(row.content) for row in rows if row.kind == _KINDS[kind])
