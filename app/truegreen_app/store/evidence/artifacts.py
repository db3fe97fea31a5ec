"""The artifacts that were read, and why any was refused."""

from collections.abc import Collection

from sqlalchemy import BigInteger
from sqlmodel import Field, Session, SQLModel, col, select

from truegreen_app.store.database import add_if_new, lock_or_add
from truegreen_core.facts.evidence import RefusedReceipt


class ArtifactRow(SQLModel, table=True):
    __tablename__ = "artifacts"

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    run_id: int = Field(primary_key=True, sa_type=BigInteger)
    id: int = Field(primary_key=True, sa_type=BigInteger)
    size: int = Field(sa_type=BigInteger)  # packed or unpacked, whichever is more
    jobs_seen: int  # how many of the run's jobs were known to have started
    code: str | None = None
    refusal: str | None = None  # a RefusedReceipt as JSON


def save_artifact(session: Session, row: ArtifactRow) -> bool:
    """Says whether it was new. A later look may lift a refusal, and never brings one."""
    if add_if_new(session, row):
        return True
    stored = lock_or_add(session, row)
    if stored.code:
        stored.sqlmodel_update(row.model_dump())
    return False


def imported_artifacts(session: Session, repository_id: int, run_id: int) -> list[ArtifactRow]:
    query = select(ArtifactRow).filter_by(repository_id=repository_id, run_id=run_id)
    return list(session.exec(query))


def refused_receipts(
    session: Session, repository_id: int, run_ids: Collection[int]
) -> tuple[RefusedReceipt, ...]:
    """Newest first."""
    query = select(ArtifactRow.refusal).where(
        ArtifactRow.repository_id == repository_id, col(ArtifactRow.run_id).in_(run_ids)
    )
    refusals = session.exec(query.order_by(col(ArtifactRow.id).desc()))
    return tuple(RefusedReceipt.model_validate_json(each) for each in refusals if each)
