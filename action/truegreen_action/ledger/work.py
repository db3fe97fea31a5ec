"""Why a run took place, and for which work."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class WorkLabels:
    """Why a run took place, and for which work."""

    reason: str | None = None
    task_ref: str | None = None
    session_id: str | None = None
    plan_name: str | None = None
    plan_wave: int | None = None
