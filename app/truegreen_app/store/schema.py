"""All tables together. A module that declares a table is listed here."""

from sqlmodel import SQLModel

from truegreen_app.store import (  # noqa: F401
    announcements,
    decisions,
    deliveries,
    gates,
    jobs,
    ledger,
    repositories,
    runs,
    subjects,
    verdicts,
)

METADATA = SQLModel.metadata
