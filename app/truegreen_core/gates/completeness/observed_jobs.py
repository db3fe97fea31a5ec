"""Everything that the runs of one workflow show about each leg, and which of it decides."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import groupby

from truegreen_core.facts.runs import JobReceipt, WorkflowRun
from truegreen_core.gates.completeness.matching import Matcher, Slot
from truegreen_core.gates.completeness.plan import PlannedJob, PlannedLeg
from truegreen_core.gates.completeness.steps import did_nothing, steps_that
from truegreen_core.workflows.tracing import Topic


@dataclass(frozen=True)
class ObservedJob:
    run: WorkflowRun
    job: JobReceipt
    execution: JobReceipt  # the job itself, or its original if a partial re-run carried it over

    @property
    def conclusion(self) -> str | None:
        """None while it runs. A job that was left unfinished in a run that is over never ends."""
        if self.job.status == "completed" and self.job.conclusion:
            return "skipped" if self.did_nothing else self.job.conclusion
        run = self.run
        is_abandoned = run.deleted or run.conclusion or self.job.attempt < run.attempt
        return "cancelled" if is_abandoned else None

    @cached_property
    def did_nothing(self) -> bool:
        return did_nothing(self.execution) or did_nothing(self.job)

    @property
    def has_failed(self) -> bool:
        return self.conclusion not in ("success", "skipped", "cancelled", None)

    @property
    def order(self) -> tuple[datetime, int, int]:
        """A re-run tests the merge that its run was created for, so it keeps that run's place."""
        return self.run.created_at, self.run.id, self.job.attempt


class ObservedJobs:
    def __init__(self, runs: Sequence[WorkflowRun], matcher: Matcher, contenders: int = 1) -> None:
        """`contenders` counts the pull requests from this one branch, whose runs look alike."""
        self._runs = runs
        self._contenders = contenders
        self._by_slot: dict[Slot, list[ObservedJob]] = {}
        self._slots: dict[PlannedLeg | None, list[Slot]] = {}
        for run in runs:
            for _, attempt in groupby(run.jobs_by_attempt, key=lambda job: job.attempt):
                for slot, job in matcher.match(attempt):
                    self._add(slot, run, job)

    def slots_of(self, leg: PlannedLeg | None) -> Sequence[Slot]:
        return self._slots.get(leg, ())

    def decisive(self, slot: Slot) -> ObservedJob | None:
        return next(iter(self.contending(slot)), None)

    def contending(self, slot: Slot) -> list[ObservedJob]:
        """The latest execution in each run that may be the subject's newest, the successes last.

        A skip replaces neither a failure nor a pass.
        """
        seen = self._by_slot[slot]
        executed = [each for each in seen if each.conclusion != "skipped"]
        latest = list({each.run.id: each for each in executed}.values())
        failed_once = {each.run.id for each in executed if each.has_failed}
        is_shared = self._contenders > 1  # so the run that went on may be another pull request's
        standing = [
            each
            for each in latest
            if (is_shared or each.run.id in failed_once or not _gave_way(each, latest))
            and not _sidestepped(slot, each, latest)
        ]
        newest_first = sorted(standing, key=lambda each: each.order, reverse=True)
        contenders = newest_first[: self._contenders]
        return sorted(contenders, key=lambda each: each.conclusion == "success")

    def executions(self, slot: Slot) -> list[JobReceipt]:
        return [each.execution for each in self._by_slot[slot]]

    def latest_skip(self, job: PlannedJob | None, slots: Iterable[Slot]) -> ObservedJob | None:
        """The last time that these slots, or the whole job, were skipped."""
        whole = [slot for slot in self.slots_of(None) if job and job.is_skipped_as(slot.name)]
        seen = (each for slot in (*slots, *whole) for each in self._by_slot[slot])
        skips = [each for each in seen if each.conclusion == "skipped"]
        return max(skips, key=lambda each: each.order, default=None)

    def was_dropped(self, slot: Slot, observed_job: ObservedJob) -> bool:
        """Whether a re-run computed its legs without this one, and no newer run has any."""
        run = observed_job.run
        if slot.leg is None or not slot.leg.is_open or not run.is_finished:
            return False
        if any(each.run is run and each.job.attempt == run.attempt for each in self._by_slot[slot]):
            return False
        legs = [each for other in self.slots_of(slot.leg) for each in self._by_slot[other]]
        newest = max((e for e in legs if e.conclusion != "skipped"), key=lambda each: each.order)
        if newest.run is not run:
            return False
        latest = [job for job in run.jobs if job.attempt == run.attempt]
        if newest.job.attempt < run.attempt and any(j.conclusion == "skipped" for j in latest):
            return False  # The whole job was skipped, which replaces no pass.
        # GitHub has been seen to list only the repeated jobs of a partial re-run.
        before = {
            job.name: job.conclusion for job in run.jobs_by_attempt if job.attempt < run.attempt
        }
        return any(before.get(job.name) == "success" for job in latest)

    def may_be_replaced(self, slot: Slot, observed_job: ObservedJob) -> bool:
        """Whether a newer run, or a new attempt of its own, has yet to reach the job."""
        reached = {
            each.run.id
            for each in self._by_slot[slot]
            if each.job.attempt == each.run.attempt and each.conclusion is not None
        }
        return any(
            not run.is_finished and run.id not in reached and _is_no_older(run, observed_job)
            for run in self._runs
        )

    def _add(self, slot: Slot, run: WorkflowRun, job: JobReceipt) -> None:
        if slot not in self._by_slot:
            self._slots.setdefault(slot.leg, []).append(slot)
        earlier = self._by_slot.setdefault(slot, [])
        copied = earlier[-1] if earlier and _is_copy(job, run, earlier[-1]) else None
        earlier.append(ObservedJob(run, job, copied.execution if copied else job))


def _is_copy(job: JobReceipt, run: WorkflowRun, earlier: ObservedJob) -> bool:
    """A partial re-run lists the jobs it did not repeat under new ids, with their old times."""
    return (
        earlier.run is run
        and job.started_at is not None
        and (job.started_at, job.completed_at, job.conclusion)
        == (earlier.job.started_at, earlier.job.completed_at, earlier.job.conclusion)
    )


def _gave_way(observed_job: ObservedJob, others: Sequence[ObservedJob]) -> bool:
    """Of two runs that start together, a concurrency group may cancel the newer one."""
    if observed_job.conclusion != "cancelled":
        return False
    stopped = observed_job.job.completed_at
    return stopped is not None and any(
        other.conclusion != "cancelled"
        and (other.job.completed_at is None or other.job.completed_at > stopped)
        for other in others
    )


def _sidestepped(slot: Slot, observed_job: ObservedJob, others: Sequence[ObservedJob]) -> bool:
    """Whether a run that a label or an edit started is green by skipping the step that was not."""
    skipped = steps_that(observed_job.execution, "skipped")
    if observed_job.conclusion != "success" or not any(
        skipped & steps_that(other.execution, "failure", "cancelled") for other in others
    ):
        return False
    return slot.leg is not None and Topic.ACTIVITY in slot.leg.step_sources.topics


def _is_no_older(run: WorkflowRun, observed_job: ObservedJob) -> bool:
    return (run.created_at, run.id) >= (observed_job.run.created_at, observed_job.run.id)
