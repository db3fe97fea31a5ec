"""Whether everything that should have run for one subject did, and whether that is anything."""

import posixpath
from collections.abc import Iterator

from truegreen_core.errors import InvalidFileError
from truegreen_core.gates.completeness.expectations import Expectation, Scope, principal_expectation
from truegreen_core.gates.completeness.external import judge_external
from truegreen_core.gates.completeness.must_run import unmatched_must_run
from truegreen_core.gates.completeness.remedies import with_ways_to_start
from truegreen_core.gates.completeness.runs import Report
from truegreen_core.gates.completeness.starts import Start, is_fork
from truegreen_core.gates.completeness.words import workflows as words
from truegreen_core.gates.completeness.workflows import judge_workflow, workflow_paths
from truegreen_core.workflows.expressions.conditions import decide
from truegreen_core.workflows.expressions.values import Truth
from truegreen_core.workflows.triggers import Trigger

_FILTERED = (Start.PATHS_UNMATCHED, Start.BASE_UNMATCHED)
_PERSON = {"login": "a person", "type": "User"}
_BY_A_PERSON = {
    "github": {"actor": "a person", "event": {"sender": _PERSON, "pull_request": {"user": _PERSON}}}
}
_ANY_STATUS = dict.fromkeys(("success", "failure", "cancelled"), Truth.UNKNOWN)


def judge_completeness(scope: Scope) -> Report:
    report = sum((judge_workflow(scope, path) for path in workflow_paths(scope)), Report())
    expectations = list(counted_expectations(scope))
    is_exempt = _is_filtered_out([each for each in expectations if not _is_idle_bot(each, report)])
    runs_are_over = not report.waits
    external = tuple(
        judge_external(scope, wanted, is_required=not is_exempt, runs_are_over=runs_are_over)
        for wanted in scope.policy.external
    )
    report += Report((*external, *unmatched_must_run(scope)))
    if lacking := _lacking_queue_trigger(scope, expectations):
        return Report((words.no_merge_queue_workflow(lacking),)) + report
    if is_exempt or scope.policy.tests == "none" or any(f.is_decisive for f in report.findings):
        return report
    started = next((each for each in expectations if each.may_start), None)
    is_draft = bool(scope.pull and scope.pull.draft)
    nothing = Report((words.nothing_verified(has_workflows=bool(started), is_draft=is_draft),))
    return (with_ways_to_start(started, nothing) if started else nothing) + report


def counted_expectations(scope: Scope) -> Iterator[Expectation]:
    """One for each readable workflow that is neither ignored nor housekeeping."""
    for path in scope.merged.workflow_paths:
        if scope.policy.ignores(posixpath.basename(path)) or scope.excuses(path).leave_nothing:
            continue
        try:
            yield principal_expectation(scope, path)
        except InvalidFileError:
            continue


def _is_filtered_out(expectations: list[Expectation]) -> bool:
    """Whether the repository's own filters ask nothing of this change."""
    if any(each.is_required and not _is_wholly_ignored(each) for each in expectations):
        return False
    if any(map(_is_kept_from_a_fork, expectations)):
        return False
    # Where the base replaced one workflow by another, one of the two had to run.
    moved = {
        each.startings[0].start is Start.CERTAIN for each in expectations if each.moved_with_base
    }
    if len(moved) > 1:
        return False
    return any(
        starting.start in _FILTERED
        for each in expectations
        if each.path in each.scope.revisions.base_tip.definitions.files
        for starting in each.startings
    )


def _is_idle_bot(expectation: Expectation, report: Report) -> bool:
    """Whether it ran nothing, and none of its jobs would run for any person's change."""
    if any(job.label.file == expectation.file for job in report.executed):
        return False
    try:
        jobs = [job for job in expectation.jobs if not expectation.exempts(job.keys)]
    except InvalidFileError:
        return False
    return bool(jobs) and all(_is_for_bots(v.condition or "") for j in jobs for v in j.versions)


def _is_for_bots(condition: str) -> bool:
    return "[bot]" in condition and decide(condition, _BY_A_PERSON, _ANY_STATUS) is Truth.FALSE


def _is_kept_from_a_fork(expectation: Expectation) -> bool:
    """Whether a `push` workflow would test this change, were its branch in the repository."""
    scope, workflow = expectation.scope, expectation.workflows[0][1]
    if not is_fork(scope.facts, scope.subject) or workflow is None:
        return False
    push = workflow.triggers.get("push")
    return (
        push is not None
        and "pull_request" not in workflow.triggers
        # A fork's `main` is not the branch that a filter means by that name.
        and push.reaches_topic_branches
        and _passes_path_filter(push, scope)
        and not _is_wholly_ignored(expectation)
    )


def _passes_path_filter(trigger: Trigger, scope: Scope) -> bool:
    files = scope.subject.change.files
    if not trigger.filters_paths or not files.complete:
        return True
    return trigger.matching_path(files.paths) is not None


def _is_wholly_ignored(expectation: Expectation) -> bool:
    try:
        return expectation.has_only_ignored_jobs
    except InvalidFileError:
        return False


def _runs_only_before_the_queue(expectation: Expectation) -> bool:
    scope, workflow = expectation.scope, expectation.workflows[0][1]
    trigger = workflow.triggers.get("pull_request") if workflow else None
    return (
        trigger is not None
        and expectation.startings[0].start is Start.NEVER
        and "synchronize" in trigger.types
        and trigger.accepts_branch(scope.subject.base_ref)
        and _passes_path_filter(trigger, scope)
        and not _is_wholly_ignored(expectation)
    )


def _lacking_queue_trigger(scope: Scope, expectations: list[Expectation]) -> list[str]:
    """The files to name when a merge group would otherwise sit out the queue's timeout."""
    starts = {each.startings[0].start for each in expectations}
    if scope.pull or starts - {Start.NEVER, *_FILTERED}:
        return []
    if starts != {Start.NEVER}:
        # One workflow's filter says nothing of another that lacks the trigger.
        return [each.file for each in expectations if _runs_only_before_the_queue(each)]
    return [
        each.file
        for each in expectations
        if (workflow := each.workflows[0][1])
        and {"pull_request", "push"} & workflow.triggers.keys()
    ]
