"""All tables together. A module that declares a table is listed here."""

from sqlmodel import SQLModel

from truegreen_app.store import liveness, sessions  # noqa: F401
from truegreen_app.store.background import back_offs, deliveries, failed_deliveries, jobs, replicas  # noqa: F401
from truegreen_app.store.evidence import artifacts, evidence, reuses, tokens, waiting_receipts  # noqa: F401
from truegreen_app.store.gates import (  # noqa: F401
    deployments,
    gates,
    needs,
    stage_gates,
    stage_verdicts,
    verdicts,
)
from truegreen_app.store.ledger import checkpoints, figures, labels, landings, ledger, synced  # noqa: F401
from truegreen_app.store.subjects import run_progress as announcements  # noqa: F401

METADATA = SQLModel.metadata
