"""Divides the workers among installations, so that a busy one cannot hold back the others."""

from sqlmodel import Session

from truegreen_app.background.job import BackgroundJob, BackgroundKind
from truegreen_app.store.subjects.repositories import RepositoryRow

# Threads of one replica. A free one takes the next job of a lane that is drawn at random.
WORKERS = 12
WORKERS_PER_LANE = 8
_OF_AN_INSTALLATION = (
    BackgroundKind.LIST_REPOSITORIES,
    BackgroundKind.READ_SHARED_POLICIES,
    BackgroundKind.SURVEY,
)


def lane_of(session: Session, job: BackgroundJob, *, urgent: bool = False) -> str:
    if urgent:  # a lane of its own, since its installation's may have no free place
        return f"{lane_of(session, job)}/urgent"
    if not job.owner_id:
        return "app"
    if job.kind in _OF_AN_INSTALLATION:
        return f"installation/{job.owner_id}"
    repository = session.get(RepositoryRow, job.owner_id)
    return f"installation/{repository.installation_id}" if repository else "new repositories"


def priority_of(job: BackgroundJob) -> int:
    """Lower goes first in its lane. A sweep of many repositories must not delay a verdict."""
    return 2 if job.kind in (BackgroundKind.RECONCILE, BackgroundKind.SURVEY) else 1
