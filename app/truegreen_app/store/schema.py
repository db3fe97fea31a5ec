"""All tables together. A module that declares a table is listed here."""

from sqlmodel import SQLModel

from truegreen_app.store import (  # noqa: F401
    announcements,
    artifacts,
    back_offs,
    checkpoints,
    decisions,
    deliveries,
    deployments,
    evidence,
    failed_deliveries,
    figures,
    gates,
    jobs,
    labels,
    landings,
    ledger,
    list_updates,
    liveness,
    needs,
    pull_origins,
    replicas,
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
