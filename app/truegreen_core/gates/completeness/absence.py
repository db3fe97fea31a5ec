"""What it means that a workflow has no run on the head."""

import re

from truegreen_core.facts.subjects import EarlierPushRun
from truegreen_core.gates.completeness.expectations import Expectation
from truegreen_core.gates.completeness.runs import Report, judge_runs, owed_jobs
from truegreen_core.gates.completeness.shared_branch import later_other_pulls
from truegreen_core.gates.completeness.starts import PathFilterCaveat, Start
from truegreen_core.gates.completeness.words import workflows as words
from truegreen_core.gates.completeness.words.workflows import Silence
from truegreen_core.verdict.findings import Finding

_SKIP_MARKER = re.compile(
    r"\[(skip ci|ci skip|no ci|skip actions|actions skip)\]|^skip-checks: ?true\s*\Z",
    re.IGNORECASE | re.MULTILINE,
)
_BUILD_FAILED = "BuildFailed"  # the path of a run that GitHub could not build
_CAVEATS = {
    PathFilterCaveat.MANY_FILES: Silence.MANY_FILES,
    PathFilterCaveat.RENAMED_OUT: Silence.RENAMED_OUT,
}


def judge_absence(expectation: Expectation, *, had_stale_runs: bool) -> Report:
    if not expectation.may_start:
        return Report(tuple(_why_not_started(expectation)))
    if not (expectation.is_required or _is_evaded(expectation)):
        return Report(tuple(_perhaps_to_come(expectation)))
    earlier = _earlier_push_run(expectation)
    if earlier is None:
        return Report((_not_yet_run(expectation, had_stale_runs=had_stale_runs),))
    workflow = expectation.workflows[0][1]
    assert workflow is not None  # it is required
    changed = workflow.triggers["push"].matching_path(earlier.changed_since.paths)
    if changed is None and earlier.changed_since.complete:
        stands = words.earlier_run_stands(expectation.file, earlier.run)
        return judge_runs(expectation, [earlier.run]) + Report((stands,))
    stale = words.stale_push_run(expectation.file, earlier.run, changed)
    return Report((_not_yet_run(expectation, had_stale_runs=False), stale))


def judge_shared_runs(expectation: Expectation, runs: int) -> Report:
    """Each run tests the merge with one base, so pull requests from one branch need one each."""
    other_pulls = later_other_pulls(expectation)
    if runs > len(other_pulls) or not expectation.is_required:
        return Report()
    scope, file = expectation.scope, expectation.file
    until = scope.grace_ends(max(each.seen_at for each in (scope.subject, *other_pulls)))
    if scope.facts.now < until:
        return Report((words.awaited(file, owed_jobs(expectation), until),))
    return Report((words.never_started(file, Silence.SHARED_BRANCH, ()),))


def is_filtered_by_pushed_paths(expectation: Expectation) -> bool:
    """Such a filter sees one push at a time, so an earlier push's run may still count."""
    workflow = expectation.workflows[0][1]
    trigger = workflow.triggers.get("push") if workflow and expectation.event == "push" else None
    return trigger is not None and trigger.filters_paths


def _is_evaded(expectation: Expectation) -> bool:
    """What the base gained is excused as too new for this head, unless the head refuses runs."""
    return (
        expectation.event == "pull_request"
        and expectation.startings[0].start is Start.CERTAIN
        and bool(_SKIP_MARKER.search(expectation.scope.facts.head_message))
    )


def _why_not_started(expectation: Expectation) -> list[Finding]:
    starts = {each.start for each in expectation.startings}
    if Start.PATHS_UNMATCHED in starts:
        return [words.filtered(expectation.file, base_ref=None)]
    if Start.BASE_UNMATCHED in starts:
        return [words.filtered(expectation.file, base_ref=expectation.scope.subject.base_ref)]
    return []


def _perhaps_to_come(expectation: Expectation) -> list[Finding]:
    """An event starts all its runs together: once one is over, no other is on its way."""
    scope = expectation.scope
    until = scope.grace_ends(scope.subject.seen_at)
    has_answered = any(
        run.event == expectation.event and run.is_finished for run in scope.facts.runs
    )
    if scope.facts.now < until and not has_answered:
        return [words.awaited(expectation.file, (), until)]
    return [] if expectation.moved_with_base else [words.not_started_this_time(expectation.file)]


def _earlier_push_run(expectation: Expectation) -> EarlierPushRun | None:
    pull = expectation.scope.pull
    if pull is None or not is_filtered_by_pushed_paths(expectation):
        return None
    return next((e for e in pull.earlier_push_runs if e.run.path == expectation.path), None)


def _not_yet_run(expectation: Expectation, *, had_stale_runs: bool) -> Finding:
    scope, file = expectation.scope, expectation.file
    since = scope.subject.seen_at
    changed_at = scope.pull.base_changed_at if scope.pull else None
    restarts = changed_at is not None and expectation.starts_on("edited")
    if changed_at and restarts:
        since = max(since, changed_at)
    until = scope.grace_ends(since)
    if had_stale_runs and not (restarts and scope.facts.now < until):
        return words.stale_base(file, scope.subject.base_ref)
    if scope.facts.now < until:
        return words.awaited(file, owed_jobs(expectation), until)
    cause = _likely_cause(expectation)
    unbuilt = [run for run in scope.facts.runs if run.path == _BUILD_FAILED]
    if unbuilt and cause is Silence.UNKNOWN:
        return words.not_built(file, unbuilt[-1])
    return words.never_started(file, cause, scope.policy.workflows.ignore)


def _likely_cause(expectation: Expectation) -> Silence:
    facts, pull = expectation.scope.facts, expectation.scope.pull
    on_pull = pull if expectation.event == "pull_request" else None
    if expectation.path in facts.disabled_workflows:
        return Silence.DISABLED
    if on_pull and on_pull.has_conflict:
        return Silence.CONFLICT
    if expectation.event != "merge_group" and _SKIP_MARKER.search(facts.head_message):
        return Silence.SKIP_MARKER
    if on_pull and on_pull.base_changed_at and on_pull.base_changed_at >= on_pull.seen_at:
        return Silence.BASE_CHANGED
    if caveat := expectation.startings[0].caveat:
        return _CAVEATS[caveat]
    return Silence.FILES_CHANGED_SINCE if _earlier_push_run(expectation) else Silence.UNKNOWN
