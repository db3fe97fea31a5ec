"""The gate of each commit: who may publish on it, and what GitHub shows."""

from dataclasses import dataclass
from datetime import datetime
from typing import Generic, TypeVar

from sqlalchemy import JSON, BigInteger, bindparam
from sqlalchemy.orm import class_mapper
from sqlmodel import Field, Session, SQLModel, col, select

from truegreen_app.store.database import lock_or_add, lock_row


class Gate(SQLModel):
    """The columns that the merge gate and the stage gates share."""

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    head_sha: str
    # Each evaluation takes the next number. Only the holder of the latest may record or publish.
    generation: int = Field(default=0, sa_type=BigInteger)
    evaluated_at: datetime | None = None
    state: str | None = None  # of the latest verdict
    check_run_id: int | None = Field(default=None, sa_type=BigInteger)
    check_run_completed: bool = False
    shown_digest: str | None = None  # None when the check run has to be written in any case
    # GitHub may show something else, as after a write that timed out: read before writing.
    in_doubt: bool = False


class GateRow(Gate, table=True):
    __tablename__ = "gates"

    head_sha: str = Field(primary_key=True)
    # The Apps whose check runs the policy requires. None until an evaluation has read the policy.
    external_apps: list[int] | None = Field(default=None, sa_type=JSON)


AnyGate = TypeVar("AnyGate", bound=Gate)


@dataclass(frozen=True)
class Claim(Generic[AnyGate]):
    """One evaluation's right to record and publish on a gate. It ends when a later one begins."""

    table: type[AnyGate]
    key: tuple[object, ...]
    repository_id: int
    head_sha: str
    generation: int

    def gate(self, session: Session, *, locked: bool = False) -> AnyGate:
        return session.get_one(self.table, self.key, with_for_update=locked or None)

    def lock(self, session: Session) -> AnyGate | None:
        """The gate, or None once the claim has ended."""
        gate = lock_row(session, self.table, self.key)
        return gate if gate and gate.generation == self.generation else None


def claim_gate(gate: AnyGate, now: datetime) -> Claim[AnyGate]:
    gate.generation += 1
    gate.evaluated_at = now
    key = tuple(class_mapper(type(gate)).primary_key_from_instance(gate))
    return Claim(type(gate), key, gate.repository_id, gate.head_sha, gate.generation)


def lock_gate(session: Session, repository_id: int, head_sha: str) -> GateRow:
    held = lock_row(session, GateRow, (repository_id, head_sha))
    return held or lock_or_add(session, GateRow(repository_id=repository_id, head_sha=head_sha))


_EXTERNAL_APPS = select(GateRow.external_apps).where(
    col(GateRow.repository_id) == bindparam("repository_id"),
    col(GateRow.head_sha) == bindparam("head_sha"),
    GateRow.generation > 0,
)


def may_rely_on_app(session: Session, repository_id: int, head_sha: str, app_id: int) -> bool:
    """False too before the first evaluation begins, which will read that App's checks itself."""
    commit = {"repository_id": repository_id, "head_sha": head_sha}
    found = session.connection().scalars(_EXTERNAL_APPS, commit).all()
    return any(apps is None or app_id in apps for apps in found)
