"""How much work waits, and for how long."""

from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session, col, func, select

from truegreen_app.store.background.jobs import JobRow


@dataclass(frozen=True)
class Backlog:
    counts: dict[str, int]
    age: float  # of the oldest queued job, in seconds


def read_backlog(session: Session, now: datetime) -> Backlog:
    queued, running, failing, oldest = session.exec(
        select(
            func.count().filter(col(JobRow.queued)),
            func.count().filter(col(JobRow.running)),
            func.count().filter(col(JobRow.failures) > 0),
            func.min(col(JobRow.queued_at)).filter(col(JobRow.queued)),
        )
    ).one()
    counts = {"queued": queued, "running": running, "failing": failing}
    return Backlog(counts, max(0, (now - oldest).total_seconds()) if oldest else 0)
