"""Judges what each executed job recorded. A green job does not excuse a red receipt."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from truegreen_core.facts.evidence import Evidence, RefusedReceipt, Reuse
from truegreen_core.gates.completeness.expectations import Scope
from truegreen_core.gates.completeness.jobs import ExecutedJob
from truegreen_core.gates.completeness.remedies import for_workflow
from truegreen_core.gates.merge.action_steps import receipts_expected
from truegreen_core.gates.merge.words import receipts as words
from truegreen_core.receipts.outcome import Outcome
from truegreen_core.verdict.findings import Finding, JobRerun

Sent = TypeVar("Sent", Evidence, Reuse)
REFUSALS_SHOWN = 5


def sent_by(job: ExecutedJob, sent: Sequence[Sent]) -> list[Sent]:
    """What the job's deciding execution sent. A job that was carried over keeps its original's."""
    run_id = job.observed_job.run.id
    for job_id in (job.observed_job.job.id, job.observed_job.execution.id):
        if own := [
            each
            for each in sent
            if each.producer and (each.producer.run_id, each.producer.job_id) == (run_id, job_id)
        ]:
            return own
    return []


def rerun_of(job: ExecutedJob) -> JobRerun | None:
    """GitHub re-runs only the jobs of a finished run's latest attempt."""
    run, listed = job.observed_job.run, job.observed_job.job
    if run.deleted or run.conclusion is None or listed.attempt != run.attempt:
        return None
    return JobRerun(run_id=run.id, attempt=run.attempt, job_id=listed.id)


def receipt_findings(scope: Scope, executed: Sequence[ExecutedJob]) -> Iterator[Finding]:
    # Artifacts are read once their run is over.
    finished = [job for job in executed if job.observed_job.run.is_finished]
    attempts = {(job.observed_job.run.id, job.observed_job.execution.attempt) for job in finished}
    refused = [e for e in scope.facts.refused_receipts if (e.run_id, e.attempt) in attempts]
    explained = set()
    for job in finished:
        yield from (_of_receipt(scope, job, each) for each in sent_by(job, scope.facts.evidence))
        refusal = next((each for each in refused if each.run_id == job.observed_job.run.id), None)
        if missing := _if_too_few(scope, job, refusal):
            explained.add(refusal)
            yield for_workflow(scope, job.observed_job.run.path, missing)
    # What could not be read may have been red, even where no step is known to send it.
    unexplained = [each for each in refused if each not in explained]
    paths = {run.id: run.path for run in (job.observed_job.run for job in finished)}
    for each in unexplained[:REFUSALS_SHOWN]:
        yield for_workflow(scope, paths[each.run_id], words.refused(each))


def _of_receipt(scope: Scope, job: ExecutedJob, evidence: Evidence) -> Finding:
    if evidence.receipt.is_green:
        return words.passed(job.label, evidence)
    if evidence.receipt.outcome is Outcome.NO_TESTS and scope.policy.tests == "none":
        return words.no_tests(job.label, evidence)
    if job.is_allowed_failure:
        return words.allowed_failure(job.label, evidence)
    return words.not_green(job.label, evidence, job.observed_job.run, job.observed_job.job)


def _if_too_few(scope: Scope, job: ExecutedJob, refusal: RefusedReceipt | None) -> Finding | None:
    """Counts steps, since one step's several receipts must not cover for another's lost one."""
    if job.leg is None or job.observed_job.conclusion != "success":
        return None
    senders = [each.producer for each in sent_by(job, scope.facts.evidence)]
    senders += [each.producer for each in sent_by(job, scope.facts.reuses)]
    found = len({sender.step for sender in senders if sender})
    run, expected = job.observed_job.run, receipts_expected(job.leg, scope.revisions.head)
    if found >= expected:
        return None
    missing = words.missing(job.label, run, expected, found, refusal)
    return missing.model_copy(update={"start": rerun_of(job)})
