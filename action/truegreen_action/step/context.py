"""What every mode works with."""

from dataclasses import dataclass
from threading import Event

from truegreen_action.step.job import Job
from truegreen_action.step.log import Log
from truegreen_action.step.outbox import Outbox


@dataclass(frozen=True)
class Step:
    job: Job
    log: Log
    outbox: Outbox
    stop: Event  # set when the job is cancelled
