"""What every mode works with."""

from dataclasses import dataclass
from threading import Event

from truegreen_action.step.job import Job
from truegreen_action.step.log import Level, Log
from truegreen_action.step.outbox import Outbox


@dataclass(frozen=True)
class Step:
    job: Job
    log: Log
    outbox: Outbox
    stop: Event  # set when the job is cancelled
    is_report_only: bool = False  # the policy has `mode: report`

    @property
    def fault_level(self) -> Level:
        """For a fault that a plain `run` step would have let through."""
        return "warning" if self.is_report_only else "error"
