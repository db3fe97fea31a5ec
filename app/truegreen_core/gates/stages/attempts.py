"""Which receipts count for the commit itself: those of each job's latest attempt."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from truegreen_core.facts.evidence import Evidence, Reuse, Trust
from truegreen_core.facts.runs import JobReceipt, WorkflowRun
from truegreen_core.facts.stages import StageFacts

# A `pull_request` run tests a merge with the base, which is not the commit that is released.
EVENTS_ON_THE_COMMIT = frozenset(
    {
        "push",
        "workflow_dispatch",
        "release",
        "merge_group",
        "schedule",
        "deployment",
        "deployment_status",
    }
)


@dataclass(frozen=True)
class Execution:
    run: WorkflowRun
    job: JobReceipt

    def sent(self, evidence: Evidence | Reuse) -> bool:
        """A partial re-run lists the jobs that it kept under new ids, with their old start."""
        producer = evidence.producer
        return producer is not None and any(
            job.id == producer.job_id
            and (job.name, job.started_at) == (self.job.name, self.job.started_at)
            for job in self.run.jobs
        )

    def ran_again(self, earlier: Evidence, facts: StageFacts) -> bool:
        wanted = (earlier.receipt.check, earlier.receipt.variant)
        receipts = (each.receipt for each in facts.evidence if self.sent(each))
        return any((receipt.check, receipt.variant) == wanted for receipt in receipts)

    def reused(self, earlier: Evidence, facts: StageFacts) -> bool:
        return any(self.sent(each) and each.check == earlier.receipt.check for each in facts.reuses)

    @property
    def recency(self) -> tuple[datetime, int, int]:
        return self.job.started_at or self.run.started_at, self.run.id, self.job.attempt


def is_on_commit(evidence: Evidence, facts: StageFacts) -> bool:
    """A tag on a pull request's head does not make that pull request's evidence a release's."""
    producer = evidence.producer
    return (
        evidence.head_sha == facts.head_sha
        and evidence.trust is not Trust.FORK
        and not evidence.is_work_in_progress
        and (evidence.shared or not evidence.pulls)
        and (producer is None or producer.event in EVENTS_ON_THE_COMMIT)
    )


def later_execution(evidence: Evidence, facts: StageFacts) -> Execution | None:
    """The latest time that its job ran on this commit, unless that is when it was sent."""
    executions = list(_executions(evidence, facts))
    # A run that was deleted, or whose jobs are not listed, cannot be placed among the others.
    if not any(each.sent(evidence) for each in executions):
        return None
    latest = max(executions, key=lambda each: each.recency)
    return None if latest.sent(evidence) else latest


def is_replaced(evidence: Evidence, facts: StageFacts) -> bool:
    """Running the check again replaces any receipt. A pass also ends with a silent attempt."""
    later = later_execution(evidence, facts)
    if later is None:
        return False
    is_silent = later.job.status == "completed" and not later.reused(evidence, facts)
    return later.ran_again(evidence, facts) or (evidence.receipt.is_green and is_silent)


def is_being_repeated(evidence: Evidence, facts: StageFacts) -> bool:
    """Its job runs again, or a new attempt has yet to show whether it will."""
    if later := later_execution(evidence, facts):
        job = later.job
        is_idle = job.status in ("completed", "waiting") or job.check_run_id in facts.waiters
        has_sent_evidence = later.ran_again(evidence, facts) or later.reused(evidence, facts)
        return not (later.run.is_finished or is_idle or has_sent_evidence)
    producer = evidence.producer
    return producer is not None and any(
        run.id == producer.run_id
        and not run.is_finished
        and run.attempt > producer.attempt
        and all(job.attempt < run.attempt for job in run.jobs)
        for run in facts.runs
    )


def _executions(evidence: Evidence, facts: StageFacts) -> Iterator[Execution]:
    if producer := evidence.producer:
        for run in facts.runs:
            if (run.path, run.event) == (producer.workflow, producer.event):
                ran = (job for job in run.jobs if job.conclusion != "skipped")
                yield from (Execution(run, job) for job in ran if job.name == producer.job_name)
