"""Judges one workflow file for one subject, on every event that bears on it."""

import posixpath
from collections.abc import Iterator, Sequence

from truegreen_core.completeness.absence import judge_absence, judge_shared_runs
from truegreen_core.completeness.cancellation import discount_cancellations
from truegreen_core.completeness.expectations import Expectation, Scope, principal_expectation
from truegreen_core.completeness.plan import PlannedJob
from truegreen_core.completeness.runs import Report, judge_runs, runs_for
from truegreen_core.errors import InvalidFileError
from truegreen_core.facts.definitions import is_workflow_path
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.verdict.findings import Effect, Finding
from truegreen_core.wording import workflows as words

# Runs on these events never stand in for the expected one, but a failure in them blocks.
SIDE_EVENTS = ("pull_request", "push", "pull_request_target", "pull_request_review")
_FAILURES = ("job-failed", "run-failed")
_NOT_YET_UNDONE = ("workflow-running", "required-jobs-running", "job-running", "job-unfinished")


def workflow_paths(scope: Scope) -> list[str]:
    """The files of the head and the base, and any other that has a run on this commit."""
    ran = (run.path for run in scope.facts.runs if is_workflow_path(run.path))
    return sorted({*scope.merged.workflow_paths, *ran})


def judge_workflow(scope: Scope, path: str) -> Report:
    file = posixpath.basename(path)
    if scope.policy.ignores(file):
        return Report((words.ignored(file),))
    try:
        return _judge_readable(principal_expectation(scope, path))
    except InvalidFileError as error:
        problem = error.problems[0]
        on_base = not scope.revisions.changes(path) and not scope.revisions.changes(problem.path)
        if on_base and _was_mended_on_base(scope, problem.path):
            return Report((words.invalid_on_old_branch(file, problem),))
        return Report((words.invalid(file, problem, on_base=on_base),))


def _was_mended_on_base(scope: Scope, path: str) -> bool:
    tip, head = scope.revisions.base_tip, scope.revisions.head
    if tip.definitions.files.get(path) == head.definitions.files.get(path):
        return False
    try:
        tip.workflow(path)
    except InvalidFileError:
        return False
    return True


def _judge_readable(principal: Expectation) -> Report:
    scope = principal.scope
    if principal.may_start and principal.has_only_ignored_jobs:
        return Report((words.ignored(principal.file),))
    report = _judge_principal(principal)
    judged = {principal.event}
    if twin := _twin_that_does_the_work(principal, report):
        report += _judge_principal(twin)
        judged.add(twin.event)
    for event in dict.fromkeys((scope.own_event, *SIDE_EVENTS)):
        if event in judged:
            continue
        side = Expectation(scope, principal.path, event)
        if runs := discount_cancellations(side, _current(side, runs_for(side))):
            found = judge_runs(side, runs)
            report += found if event == scope.own_event else _failures_only(found, runs)
    return report


def _judge_principal(expectation: Expectation) -> Report:
    every_run = runs_for(expectation)
    if runs := discount_cancellations(expectation, _current(expectation, every_run)):
        report = judge_runs(expectation, runs) + judge_shared_runs(expectation, len(every_run))
    else:
        report = judge_absence(expectation, had_stale_runs=bool(every_run))
    return report + Report(tuple(_differences_with_base(expectation)))


def _current(expectation: Expectation, runs: list[WorkflowRun]) -> list[WorkflowRun]:
    """A run tests the base that it was created for, however often it is re-run."""
    pull = expectation.scope.pull
    if pull is None or pull.base_changed_at is None or expectation.event == "push":
        return runs
    changed_at = pull.base_changed_at
    # GitHub's times are whole seconds, so a run from the very second of the change may be older.
    return [run for run in runs if run.created_at > changed_at]


def _twin_that_does_the_work(principal: Expectation, report: Report) -> Expectation | None:
    """Many workflows skip every job on `pull_request` when the `push` run covers the branch."""
    codes = {finding.code for finding in report.findings}
    is_over = not any(each.blocks or each.effect is Effect.WAITS for each in report.findings)
    if principal.event == "push" or report.executed or not is_over or "job-skipped" not in codes:
        return None
    twin = Expectation(principal.scope, principal.path, "push")
    return twin if twin.is_required else None


def _failures_only(report: Report, runs: Sequence[WorkflowRun]) -> Report:
    """Only a pass undoes a failure: running the job again, or cancelling that, does not."""
    has_failed = any(job.conclusion in ("failure", "timed_out") for run in runs for job in run.jobs)
    kept = (*_FAILURES, *_NOT_YET_UNDONE) if has_failed else _FAILURES
    return Report(tuple(finding for finding in report.findings if finding.code in kept))


def _differences_with_base(expectation: Expectation) -> Iterator[Finding]:
    if expectation.moved_with_base:
        yield words.base_moved(expectation.file, ())
    elif len(expectation.workflows) > 1 and expectation.is_required:
        names = list(_unshared(expectation.jobs, len(expectation.workflows)))
        if names:
            yield words.base_moved(expectation.file, names)


def _unshared(jobs: Sequence[PlannedJob], versions: int) -> Iterator[str]:
    for job in jobs:
        for leg in job.legs:
            if len(leg.versions) < versions or len(leg.names) > 1:
                yield from (name.text for name in leg.names)
            else:
                yield from _unshared(leg.called or (), versions)
