"""All tables together. A module that declares a table is listed here."""

from sqlmodel import SQLModel

from truegreen_app.store import (  # noqa: F401
    announcements,
    artifacts,
    checkpoints,
    decisions,
    deliveries,
    deployments,
    evidence,
    figures,
    gates,
    jobs,
    labels,
    landings,
    ledger,
    liveness,
    needs,
    pull_origins,
    repositories,
    reuses,
    runs,
    sessions,
    stage_gates,
    stage_verdicts,
    subjects,
    synced,
    tokens,
    verdicts,
    waiting_receipts,
)

METADATA = SQLModel.metadata
