"""When the `push` run of a workflow that has both triggers does the pull request's work."""

import re
from collections.abc import Sequence

from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.gates.completeness.contexts import event_context
from truegreen_core.gates.completeness.expectations import Expectation
from truegreen_core.gates.completeness.plan import PlannedJob, every_job, leaves
from truegreen_core.gates.completeness.runs import Report
from truegreen_core.workflows.expressions.templates import resolve
from truegreen_core.workflows.expressions.values import Fragments, Truth, fragments_of
from truegreen_core.workflows.tracing import Keys
from truegreen_core.workflows.workflow import Step

_OF_A_CANCELLATION = {
    "job-unfinished",
    "run-unfinished",
    "job-missing",
    "job-skipped-after-failure",
}
# `test -f` is the shell's own command.
_TESTS = re.compile(
    r"(?<![a-z])(?!test +[-!\"$])"
    r"((py|c|vi|next|unit)?tests?|[tn]ox|jest|mocha|rspec|phpunit|truegreen)(?![a-z])"
)
_DELIVERS = re.compile(r"upload|deploy|publish|report")


def likelier_in_twin(own: Expectation, twin: Expectation) -> set[Keys]:
    """The jobs whose conditions favour the `push` run."""
    order = (Truth.FALSE, Truth.UNKNOWN, Truth.TRUE).index
    return {
        keys
        for keys, here in own.work_prospects.items()
        if order(twin.work_prospects.get(keys, Truth.FALSE)) > order(here)
    }


def left_to_twin(own: Expectation, report: Report, twin: Expectation, seen: Report) -> set[Keys]:
    """The jobs, skipped here or run without their tests, that the twin must run.

    `seen` is what the twin's runs show.
    """
    favoured = likelier_in_twin(own, twin)
    ended = {job.label.keys for job in seen.executed}

    def is_left(job: PlannedJob) -> bool:
        if twin.work_prospects.get(job.keys, Truth.FALSE) is Truth.FALSE:
            return False
        # A job's output may say that the other run does the work. The twin then got as far.
        needs = {(*job.keys[:-1], need) for need in job.needs}
        was_reached = bool(job.sources.jobs) and needs <= ended
        return job.keys in favoured or was_reached or not report.executed

    left = {job.keys for job in every_job(own.jobs) if job.keys in report.skipped and is_left(job)}
    ran = {job.label.keys for job in report.executed}
    return left | {keys for keys, _ in _test_steps(twin) - _test_steps(own) if keys in ran}


def _test_steps(expectation: Expectation) -> set[tuple[Keys, Step]]:
    """Those that may run on its event."""
    return {
        (leg.keys, step)
        for leg in expectation.legs_that_may_run
        for step in leg.versions[0].steps
        if _names_tests(step) and leg.versions[0].should_run(step, {}) is not Truth.FALSE
    }


def _names_tests(step: Step) -> bool:
    name = (step.name or "").lower()
    if _DELIVERS.search(name) and not _TESTS.search(_DELIVERS.split(name)[0]):
        return False
    commands = re.split(r"\n|&&|;", f"{name}\n{step.uses or step.run or ''}".lower())
    return any(_TESTS.search(_DELIVERS.split(each)[0]) for each in commands)


def was_cancelled_by_twin(
    own: Expectation,
    runs: Sequence[WorkflowRun],
    report: Report,
    twin: Expectation,
    twin_runs: Sequence[WorkflowRun],
) -> bool:
    """Whether a shared concurrency group ended the run, and nothing else is wrong with it."""
    if not (runs and twin_runs and own.scope.pull) or runs[-1].conclusion != "cancelled":
        return False
    blockers = {finding.code for finding in report.findings if finding.blocks}
    if not blockers or blockers - _OF_A_CANCELLATION or has_failed_job(runs):
        return False
    ends = [job.completed_at for job in twin_runs[-1].jobs if job.completed_at]
    outlasted = not twin_runs[-1].is_finished or any(end >= runs[-1].started_at for end in ends)
    return outlasted and bool(_concurrency_groups(own) & _concurrency_groups(twin))


def ran_all_that_was_expected(own: Expectation, done: Report) -> bool:
    ran = {job.leg.identity for job in done.executed if job.leg}
    return all(leg.identity in ran for leg in own.legs_that_may_run if leg.required)


def only_repeats(side: Expectation, report: Report) -> bool:
    """Whether every job that this run may start has its result from the expected run already."""
    ran = {job.leg.identity: job.leg.possible_steps for job in report.executed if job.leg}
    is_known = any(leaves(side.jobs))
    return is_known and all(
        leg.possible_steps <= ran.get(leg.identity, -1) for leg in side.legs_that_may_run
    )


def has_failed_job(runs: Sequence[WorkflowRun]) -> bool:
    return any(job.conclusion in ("failure", "timed_out") for run in runs for job in run.jobs)


def _concurrency_groups(expectation: Expectation) -> set[Fragments]:
    scope, workflow = expectation.scope, expectation.workflows[0][1]
    context = event_context(scope.facts, scope.subject, expectation.event, None)
    written = workflow.concurrency_groups if workflow else ()
    return {fragments_of(resolve(group, context)) for group in written}
