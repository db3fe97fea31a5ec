"""Which runs could still produce evidence. One that waits for the verdict cannot."""

import posixpath
from collections.abc import Collection, Mapping

from truegreen_core.errors import InvalidFileError
from truegreen_core.facts.runs import JobReceipt, WorkflowRun
from truegreen_core.facts.stages import StageFacts
from truegreen_core.governance.revision import Revision
from truegreen_core.policy.policy import Check
from truegreen_core.workflows.workflow import Job, Step

_HELD = "waiting"  # the status of a run or job that an environment's protection rule holds


def may_produce(run: WorkflowRun, name: str, check: Check, facts: StageFacts) -> bool:
    if run.is_finished or check.workflow not in (None, posixpath.basename(run.path)):
        return False
    written = _written_jobs(run, facts)
    unfinished = [j for j in run.jobs if j.attempt == run.attempt and j.status != "completed"]
    free = [job for job in unfinished if not _waits(job, written, name, facts.waiters)]
    if run.status == _HELD:
        running = (_as_written(job, written) for job in free if job.status == "in_progress")
        return any(job and (job.uses or _runs_check(job, name)) for job in running)
    # With no job listed, it is about to start one.
    return bool(free) or not unfinished


def _waits(
    listed: JobReceipt, written: Mapping[str, Job], check: str, waiters: Collection[int]
) -> bool:
    if listed.status == _HELD or listed.check_run_id in waiters:
        return True
    job = _as_written(listed, written)
    if job is None:
        return False
    if _has_wait_step(job) and not _runs_check(job, check):
        return True
    return listed.status != "in_progress" and any(_has_wait_step(written[k]) for k in job.ancestors)


def _has_wait_step(job: Job) -> bool:
    return any(_mode(step) == "wait" for step in job.steps)


def _runs_check(job: Job, check: str) -> bool:
    named = (step.inputs.get("check", "") for step in job.steps if _mode(step) == "run")
    return any(
        not text or "${{" in text or check in text.replace(",", " ").split() for text in named
    )


def _mode(step: Step) -> str | None:
    """None for a step that cannot be the Action: neither named like it, nor a local copy."""
    uses = (step.uses or "").strip().lower()
    if "/truegreen" in uses or uses.startswith("./"):
        return step.inputs.get("mode") or "run"
    return None


def _as_written(listed: JobReceipt, written: Mapping[str, Job]) -> Job | None:
    """GitHub shows a job's name, followed by its matrix values or by the job that it calls."""

    def fits(job: Job) -> bool:
        start, is_computed, _ = (job.name or job.key).partition("${{")
        if is_computed:
            return bool(start) and listed.name.startswith(start)
        return listed.name == start or listed.name.startswith((f"{start} (", f"{start} / "))

    return max(filter(fits, written.values()), key=lambda j: len(j.name or j.key), default=None)


def _written_jobs(run: WorkflowRun, facts: StageFacts) -> Mapping[str, Job]:
    try:
        workflow = Revision(facts.lineage.commit, facts.sources).workflow(run.path)
    except InvalidFileError:
        return {}
    return workflow.jobs if workflow else {}
