"""The artifacts that were read, and why any was refused."""

from collections.abc import Collection

from sqlalchemy import BigInteger
from sqlmodel import Field, Session, SQLModel, col, select

from truegreen_app.gather.receipts.source import ArtifactRecord
from truegreen_app.store.database import add_if_new, lock_or_add
from truegreen_core.facts.evidence import RefusedReceipt


class ArtifactRow(SQLModel, table=True):
    __tablename__ = "artifacts"

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    run_id: int = Field(primary_key=True, sa_type=BigInteger)
    id: int = Field(primary_key=True, sa_type=BigInteger)
    size: int = Field(sa_type=BigInteger)
    jobs_seen: int
    code: str | None = None
    refusal: str | None = None  # a RefusedReceipt as JSON

    @property
    def record(self) -> ArtifactRecord:
        refusal = RefusedReceipt.model_validate_json(self.refusal) if self.refusal else None
        return ArtifactRecord(self.id, self.size, self.jobs_seen, refusal)


def save_artifact(
    session: Session, repository_id: int, run_id: int, record: ArtifactRecord
) -> bool:
    """Says whether it was new. A later read may lift a refusal, and never brings one."""
    row = ArtifactRow(
        repository_id=repository_id,
        run_id=run_id,
        id=record.id,
        size=record.size,
        jobs_seen=record.jobs_seen,
    )
    if record.refusal:
        row.code, row.refusal = record.refusal.code, record.refusal.model_dump_json()
    if add_if_new(session, row):
        return True
    stored = lock_or_add(session, row)
    if stored.code:
        stored.sqlmodel_update(row.model_dump())
    return False


def imported_artifacts(
    session: Session, repository_id: int, run_ids: Collection[int]
) -> list[ArtifactRecord]:
    """Newest first."""
    query = select(ArtifactRow).where(
        ArtifactRow.repository_id == repository_id, col(ArtifactRow.run_id).in_(run_ids)
    )
    return [row.record for row in session.exec(query.order_by(col(ArtifactRow.id).desc()))]
