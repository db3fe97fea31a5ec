"""Judges one workflow file for one subject, on every event that bears on it."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace

from truegreen_core.errors import InvalidFileError
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.gates.completeness import twins
from truegreen_core.gates.completeness.absence import judge_absence, judge_shared_runs
from truegreen_core.gates.completeness.cancellation import discount_cancellations
from truegreen_core.gates.completeness.expectations import Expectation, Scope, principal_expectation
from truegreen_core.gates.completeness.must_run import gained_must_run
from truegreen_core.gates.completeness.plan import PlannedJob
from truegreen_core.gates.completeness.remedies import with_ways_to_start
from truegreen_core.gates.completeness.runs import Report, judge_runs, runs_for
from truegreen_core.gates.completeness.words import reasons
from truegreen_core.gates.completeness.words import workflows as words
from truegreen_core.gates.completeness.words.housekeeping import excused
from truegreen_core.verdict.findings import Finding, quote
from truegreen_core.workflows.housekeeping import Excuse
from truegreen_core.workflows.paths import is_workflow_path

# Runs on these events never stand in for the expected one, but a failure in them blocks.
SIDE_EVENTS = ("pull_request", "push", "pull_request_target", "pull_request_review")
_FAILURES = ("job-failed", "run-failed", "job-failure-waived")
_UNDER_WAY = (
    "workflow-running",
    "required-jobs-running",
    "job-running",
    "job-awaiting-environment",
)


def workflow_paths(scope: Scope) -> list[str]:
    """The files of the head and the base, and any other that has a run on this commit."""
    ran = (run.path for run in scope.facts.runs if is_workflow_path(run.path))
    return sorted({*scope.merged.workflow_paths, *ran})


def judge_workflow(scope: Scope, path: str) -> Report:
    file = posixpath.basename(path)
    if scope.policy.ignores(file):
        return Report((words.ignored(file),))
    try:
        principal = principal_expectation(scope, path)
        return _with_reasons(principal, _judge_readable(principal))
    except InvalidFileError as error:
        problem = error.problems[0]
        on_base = not scope.revisions.changes(path) and not scope.revisions.changes(problem.path)
        if on_base and _was_mended_on_base(scope, problem.path):
            return Report((words.invalid_on_old_branch(file, problem),))
        return Report((words.invalid(file, problem, on_base=on_base),))


def _with_reasons(expectation: Expectation, report: Report) -> Report:
    """What is not required says why in its own words."""
    why = {"why": tuple(_why_required(expectation))}
    findings = (e.model_copy(update=why) if e.is_decisive else e for e in report.findings)
    return replace(report, findings=tuple(findings))


def _why_required(expectation: Expectation) -> Iterator[str]:
    if not expectation.is_required:
        yield reasons.judged_as_it_ran(expectation.file)
        return
    subject, workflow = expectation.scope.subject, expectation.workflows[0][1]
    yield reasons.triggered(expectation.file, expectation.event, subject.base_ref)
    trigger = workflow.triggers.get(expectation.event) if workflow else None
    paths = subject.change.files.paths
    if trigger and trigger.filters_paths and (path := trigger.matching_path(paths)):
        yield reasons.passes_filter(path)
    yield reasons.EACH_JOB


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
    if principal.excuses.leave_nothing:
        return _judge_excused(principal)
    report = _judge_with_twin(principal)
    report += Report(tuple(gained_must_run(principal, report)))
    for event in dict.fromkeys((scope.own_event, *SIDE_EVENTS)):
        side = Expectation(scope, principal.path, event)
        every_run = _counted_runs(side) if event != principal.event else ()
        if refused := [run for run in every_run if _was_refused(run)]:
            report += Report((words.run_refused(side.file, refused[-1]),))
        if runs := [run for run in every_run if not _was_refused(run)]:
            found = with_ways_to_start(side, judge_runs(side, runs))
            report += found if event == scope.own_event else _of_side(side, found, runs, report)
    return report


def _judge_excused(principal: Expectation) -> Report:
    """Nothing of it is awaited. Only a job that may verify something can block, by failing."""
    scope, excuses = principal.scope, set(principal.excuses.jobs.values())
    events = dict.fromkeys((scope.own_event, *SIDE_EVENTS))
    sides = [Expectation(scope, principal.path, event) for event in events]
    started = [(side, runs) for side in sides if (runs := _counted_runs(side))]
    if Excuse.FOLLOWS_THE_GATE in excuses:
        found = (each for side, runs in started for each in judge_runs(side, runs).findings)
        if failures := tuple(each for each in found if each.code == "job-failed"):
            return Report(failures)
    if not (started or principal.may_start):
        return Report()
    has_failed = any(runs[-1].conclusion == "failure" for _, runs in started)
    return Report((excused(quote(principal.file), excuses, has_failed=has_failed),))


def _was_refused(run: WorkflowRun) -> bool:
    """Its file is the default branch's, so nothing in the pull request made it fail."""
    return (run.event, run.conclusion, run.jobs) == ("pull_request_target", "startup_failure", ())


def _judge_principal(expectation: Expectation) -> Report:
    every_run = runs_for(expectation)
    if runs := _counted_runs(expectation):
        report = judge_runs(expectation, runs) + judge_shared_runs(expectation, len(every_run))
    else:
        report = judge_absence(expectation, had_stale_runs=bool(every_run))
    report += Report(tuple(_differences_with_base(expectation)))
    return with_ways_to_start(expectation, report)


def _judge_with_twin(own: Expectation) -> Report:
    """The `push` run is required for what the expected run leaves to it, or loses to it."""
    report = _judge_principal(own)
    twin = Expectation(own.scope, own.path, "push")
    if own.event == "push" or report.waits or not twin.is_required:
        return report
    seen = _judge_principal(twin)
    if twins.was_cancelled_by_twin(own, _counted_runs(own), report, twin, _counted_runs(twin)):
        if not seen.blocks and (seen.waits or twins.ran_all_that_was_expected(own, twin, seen)):
            return seen + Report((words.twin_stands_in(own.file),), report.executed)
        return report if seen.blocks else twins.with_lasting_remedy(own, twin, report)
    if left := twins.left_to_twin(own, report, twin, seen):
        owed = _judge_principal(replace(twin, only=frozenset(left)))
        report += twins.with_lasting_remedy(own, twin, owed)
    return report


def _counted_runs(expectation: Expectation) -> Sequence[WorkflowRun]:
    return discount_cancellations(expectation, _current(expectation, runs_for(expectation)))


def _current(expectation: Expectation, runs: list[WorkflowRun]) -> list[WorkflowRun]:
    """A run tests the base that it was created for, however often it is re-run."""
    pull = expectation.scope.pull
    if pull is None or pull.base_changed_at is None or expectation.event == "push":
        return runs
    changed_at = pull.base_changed_at
    # GitHub's times are whole seconds, so a run from the very second of the change may be older.
    return [run for run in runs if run.created_at > changed_at]


def _of_side(side: Expectation, found: Report, runs: Sequence[WorkflowRun], own: Report) -> Report:
    """A run that could still fail is awaited, unless it only repeats what the expected run did."""
    kept: tuple[str, ...] = _FAILURES
    if twins.has_failed_job(runs):
        # Only a pass undoes a failure: running the job again, or cancelling that, does not.
        kept += (*_UNDER_WAY, "job-unfinished")
    elif not own.waits and not twins.only_repeats(side, own if side.event == "push" else Report()):
        kept += _UNDER_WAY
        # A job that timed out is cancelled too. A twin's jobs are judged with the expected run.
        if side.event == "pull_request_target" and not twins.only_repeats(side, own):
            kept += ("job-unfinished",)
    return Report(tuple(finding for finding in found.findings if finding.code in kept))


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
