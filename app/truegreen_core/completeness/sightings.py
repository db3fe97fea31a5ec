"""Everything that the runs of one workflow show about each leg, and which of it decides."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

from truegreen_core.completeness.matching import Matcher, Slot
from truegreen_core.completeness.plan import PlannedJob, PlannedLeg
from truegreen_core.facts.runs import JobReceipt, WorkflowRun


@dataclass(frozen=True)
class Sighting:
    run: WorkflowRun
    job: JobReceipt
    execution: JobReceipt  # the job itself, or its original if a partial re-run carried it over

    @property
    def conclusion(self) -> str | None:
        """None while it runs. A job that was left unfinished in a run that is gone never ends."""
        if self.job.status == "completed" and self.job.conclusion:
            return self.job.conclusion
        is_abandoned = self.run.deleted or self.job.attempt < self.run.attempt
        return "cancelled" if is_abandoned else None

    @property
    def recency(self) -> tuple[datetime, int, int]:
        if self.execution.attempt == 1:
            return self.run.created_at, 1, self.run.id
        return self.job.started_at or self.run.started_at, self.execution.attempt, self.run.id


class Sightings:
    def __init__(self, runs: Sequence[WorkflowRun], matcher: Matcher, rivals: int = 1) -> None:
        """`rivals` counts the pull requests from this one branch, whose runs look alike."""
        self._runs = runs
        self._rivals = rivals
        self._by_slot: dict[Slot, list[Sighting]] = {}
        self._slots: dict[PlannedLeg | None, list[Slot]] = {}
        for run in runs:
            ordered = sorted(run.jobs, key=lambda job: job.attempt)
            for _, attempt in groupby(ordered, key=lambda job: job.attempt):
                for slot, job in matcher.match(attempt):
                    self._add(slot, run, job)

    def slots_of(self, leg: PlannedLeg | None) -> Sequence[Slot]:
        return self._slots.get(leg, ())

    def decisive(self, slot: Slot) -> Sighting | None:
        """The latest execution. A skip replaces neither a failure nor a pass."""
        executed = [each for each in self._by_slot[slot] if each.conclusion != "skipped"]
        latest_of_each_run = list({each.run.id: each for each in executed}.values())
        standing = [each for each in latest_of_each_run if not _gave_way(each, latest_of_each_run)]
        newest_first = sorted(standing, key=lambda each: each.recency, reverse=True)
        contenders = newest_first[: self._rivals]
        return min(contenders, key=lambda each: each.conclusion == "success", default=None)

    def latest_skip(self, job: PlannedJob | None, slots: Iterable[Slot]) -> Sighting | None:
        """The last time that these slots, or the whole job, were skipped."""
        whole = [slot for slot in self.slots_of(None) if job and job.is_skipped_as(slot.name)]
        seen = (each for slot in (*slots, *whole) for each in self._by_slot[slot])
        skips = [each for each in seen if each.conclusion == "skipped"]
        return max(
            skips,
            key=lambda each: (each.run.created_at, each.run.id, each.job.attempt),
            default=None,
        )

    def may_be_replaced(self, slot: Slot, sighting: Sighting) -> bool:
        """Whether a run or attempt that began after this sighting has yet to reach the job."""
        reached = {
            each.run.id
            for each in self._by_slot[slot]
            if each.job.attempt == each.run.attempt and each.conclusion is not None
        }
        return any(
            not run.is_finished and run.id not in reached and _is_no_older(run, sighting)
            for run in self._runs
        )

    def _add(self, slot: Slot, run: WorkflowRun, job: JobReceipt) -> None:
        if slot not in self._by_slot:
            self._slots.setdefault(slot.leg, []).append(slot)
        earlier = self._by_slot.setdefault(slot, [])
        copied = earlier[-1] if earlier and _is_copy(job, run, earlier[-1]) else None
        earlier.append(Sighting(run, job, copied.execution if copied else job))


def _is_copy(job: JobReceipt, run: WorkflowRun, earlier: Sighting) -> bool:
    """A partial re-run lists the jobs it did not repeat under new ids, with their old times."""
    return (
        earlier.run is run
        and job.started_at is not None
        and (job.started_at, job.completed_at, job.conclusion)
        == (earlier.job.started_at, earlier.job.completed_at, earlier.job.conclusion)
    )


def _gave_way(sighting: Sighting, others: Sequence[Sighting]) -> bool:
    """Of two runs that start together, a concurrency group may cancel the newer one."""
    if sighting.conclusion != "cancelled":
        return False
    stopped = sighting.job.completed_at
    return stopped is not None and any(
        other.conclusion != "cancelled"
        and (other.job.completed_at is None or other.job.completed_at > stopped)
        for other in others
    )


def _is_no_older(run: WorkflowRun, sighting: Sighting) -> bool:
    return run.attempt > 1 or (run.created_at, run.id) >= (sighting.run.created_at, sighting.run.id)
