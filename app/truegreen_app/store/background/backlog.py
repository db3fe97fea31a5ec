"""How much work waits, and for how long."""

from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session, case, col, func, select

from truegreen_app.store.background.jobs import JobRow


@dataclass(frozen=True)
class Backlog:
    counts: dict[str, int]
    age: float  # of the oldest queued job, in seconds


def read_backlog(session: Session, now: datetime) -> Backlog:
    # A job whose time has come waits for a worker just as a queued one does.
    is_waiting = col(JobRow.queued) | (~col(JobRow.running) & (col(JobRow.due_at) <= now))
    since = case((col(JobRow.queued), JobRow.queued_at), else_=JobRow.due_at)
    queued, running, failing, oldest = session.exec(
        select(
            func.count().filter(is_waiting),
            func.count().filter(col(JobRow.running)),
            func.count().filter(col(JobRow.failures) > 0),
            func.min(since).filter(is_waiting),
        )
    ).one()
    counts = {"queued": queued, "running": running, "failing": failing}
    return Backlog(counts, max(0, (now - oldest).total_seconds()) if oldest else 0)
