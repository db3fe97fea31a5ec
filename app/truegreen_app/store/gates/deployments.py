"""Each time that a run waits on the App's protection rule, and how far the answer has come."""

from datetime import datetime

from sqlalchemy import BigInteger, Index
from sqlmodel import Field, Session, SQLModel, col, select

from truegreen_app.store.columns import UserText


class DeploymentRow(SQLModel, table=True):
    __tablename__ = "deployments"
    __table_args__ = (Index("ix_deployments_commit", "repository_id", "head_sha"),)

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    run_id: int = Field(primary_key=True, sa_type=BigInteger)
    environment: str = Field(primary_key=True, sa_type=UserText)
    id: int = Field(primary_key=True, sa_type=BigInteger)  # 0 if GitHub named no deployment
    head_sha: str
    notes: int = 0
    decision: str | None = None  # committed before it is sent, and taken back if it is refused
    comment: str = Field(default="", sa_type=UserText)  # of the decision, or of the last note
    decided_at: datetime | None = None
    is_open: bool = True  # until GitHub has taken the decision, or the run has gone on without it

    @property
    def key(self) -> tuple[int, int, str, int]:
        return self.repository_id, self.run_id, self.environment, self.id


def deployments_on(session: Session, repository_id: int, head_sha: str) -> list[DeploymentRow]:
    query = select(DeploymentRow).filter_by(repository_id=repository_id, head_sha=head_sha)
    return list(session.exec(query.order_by(col(DeploymentRow.id), col(DeploymentRow.run_id))))
