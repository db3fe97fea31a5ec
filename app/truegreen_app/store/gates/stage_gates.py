"""The release and deployment gates of each commit, apart from its merge gate."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from sqlalchemy import JSON, BigInteger, Index, bindparam
from sqlmodel import Field, Session, SQLModel, col, select

from truegreen_app.store.columns import UserText
from truegreen_app.store.database import lock_or_add
from truegreen_app.store.gates.gates import Gate
from truegreen_core.facts.stages import LateGate


@dataclass(frozen=True)
class Target:
    """What one verdict is about."""

    gate: LateGate
    head_sha: str
    deployment: str | None = None

    @classmethod
    def of(cls, key: str) -> Self:
        gate, head_sha, deployment = key.split("/", 2)
        return cls(LateGate(gate), head_sha, deployment or None)

    @property
    def key(self) -> str:
        return f"{self.gate}/{self.head_sha}/{self.deployment or ''}"


class StageGateRow(Gate, table=True):
    __tablename__ = "stage_gates"
    __table_args__ = (
        Index("ix_stage_gates_commit", "repository_id", "head_sha"),
        Index("ix_stage_gates_asked", "repository_id", "asked_at"),
    )

    target: str = Field(primary_key=True, sa_type=UserText)
    asked_at: datetime
    is_wanted: bool = False  # someone asked for the verdict, which a tag alone does not
    tags: list[str] = Field(default_factory=list, sa_type=JSON)  # oldest first
    waiters: list[int] = Field(default_factory=list, sa_type=JSON)
    seen_runs: list[str] = Field(default_factory=list, sa_type=JSON)


class TagListRow(SQLModel, table=True):
    """The tags as the sweep last saw them, so that it can tell a new one."""

    __tablename__ = "tag_lists"

    repository_id: int = Field(
        primary_key=True, sa_type=BigInteger, sa_column_kwargs={"autoincrement": False}
    )
    commits: dict[str, str] = Field(sa_type=JSON)  # by the tag's name


def lock_stage_gate(
    session: Session, repository_id: int, target: Target, now: datetime
) -> StageGateRow:
    new = StageGateRow(
        repository_id=repository_id, target=target.key, head_sha=target.head_sha, asked_at=now
    )
    return lock_or_add(session, new)


_ON_COMMITS = (
    select(StageGateRow)
    .filter_by(repository_id=bindparam("repository"))
    .where(col(StageGateRow.head_sha).in_(bindparam("commits", expanding=True)))
    .order_by(col(StageGateRow.target))
)


def stage_gates_on(
    session: Session, repository_id: int, commits: Collection[str]
) -> list[StageGateRow]:
    wanted = {"repository": repository_id, "commits": list(commits)}
    return list(session.exec(_ON_COMMITS, params=wanted))


def stage_gates_since(session: Session, repository_id: int, since: datetime) -> list[StageGateRow]:
    query = select(StageGateRow).filter_by(repository_id=repository_id)
    query = query.where(StageGateRow.asked_at >= since)
    return list(session.exec(query.order_by(col(StageGateRow.target))))
