"""Failures on this head that a loss would excuse. A reviewer may not have noticed that it does."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace

from truegreen_core.errors import InvalidFileError
from truegreen_core.facts.runs import JobReceipt, WorkflowRun
from truegreen_core.gates.completeness.expectations import Scope
from truegreen_core.gates.completeness.subject import judge_completeness
from truegreen_core.policy.load import POLICY_PATHS
from truegreen_core.policy.policy import Policy
from truegreen_core.policy.stages import Stage
from truegreen_core.verdict.findings import Finding, quote
from truegreen_core.verdict.loss import Loss
from truegreen_core.workflows.expected import expand
from truegreen_core.workflows.names import SEPARATOR

_FAILURES = ("job-failed", "run-failed", "external-failed")
_FAILED = ("failure", "timed_out")


def excused_failures(approved: Scope, unapproved: Policy, losses: Sequence[Loss]) -> dict[str, str]:
    """For each file, one such failure in words. `approved` has the policy that approval gives."""
    standing = _failures(approved) if losses else []
    excused: dict[str, str] = {}
    for loss in losses:
        if loss.path in excused:
            continue
        if loss.path in POLICY_PATHS:
            found = _by_policy(approved, unapproved, standing)
        else:
            found = _by_workflow(approved, loss, {finding.job for finding in standing})
        if failure := next(found, None):
            excused[loss.path] = failure
    return excused


def _failures(scope: Scope) -> list[Finding]:
    findings = judge_completeness(scope).findings
    return [finding for finding in findings if finding.blocks and finding.code in _FAILURES]


def _by_policy(approved: Scope, before: Policy, standing: list[Finding]) -> Iterator[str]:
    after, facts = approved.policy, approved.facts
    stops_blocking = (before.mode, after.mode) == ("enforce", "report")
    still_told = set() if stops_blocking else {finding.headline for finding in standing}
    for finding in _failures(replace(approved, policy=before)):
        if finding.headline not in still_told:
            yield finding.headline
    on_head = [each for each in facts.evidence if each.head_sha == facts.head_sha]
    latest = {
        (each.receipt.check, each.receipt.variant): each.receipt
        for each in sorted(on_head, key=lambda each: each.received_at)
        if not each.is_work_in_progress
    }
    for name in before.gate(Stage.MERGE):
        is_kept = name in after.gate(Stage.MERGE) and after.checks[name] == before.checks[name]
        failed = any(each.check == name and not each.is_green for each in latest.values())
        if failed and (stops_blocking or not is_kept):
            yield f"Check {quote(name)} failed"


def _by_workflow(scope: Scope, loss: Loss, blocking: set[int | None]) -> Iterator[str]:
    newest = {(run.path, run.event): run for run in sorted(scope.facts.runs, key=lambda r: r.id)}
    for run in newest.values():
        for job in run.jobs:
            has_failed = job.attempt == run.attempt and job.conclusion in _FAILED
            if has_failed and job.id not in blocking and _concerns(scope, loss, run, job):
                yield f"{quote(job.name)} in {quote(posixpath.basename(run.path))} failed"


def _concerns(scope: Scope, loss: Loss, run: WorkflowRun, job: JobReceipt) -> bool:
    if run.path == loss.path and loss.job is None:
        return True
    # A called workflow's job has its caller's name before its own.
    name = job.name if run.path == loss.path else job.name.partition(SEPARATOR)[2]
    for revision in (scope.revisions.merge_base, scope.revisions.head):
        try:
            workflow = revision.workflow(loss.path)
            jobs = expand(workflow, {}, lambda _path, _uses: None) if workflow else ()
        except InvalidFileError:
            continue
        legs = (leg for each in jobs if loss.job in (None, each.key) for leg in each.legs)
        if name and any(leg.name.matches(name) for leg in legs):
            return True
    return False
