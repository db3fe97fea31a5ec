"""When the `push` run of a workflow that has both triggers does the pull request's work."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import dropwhile

from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.gates.completeness.contexts import event_context
from truegreen_core.gates.completeness.expectations import Expectation
from truegreen_core.gates.completeness.plan import PlannedJob, every_job, leaves
from truegreen_core.gates.completeness.runs import Report
from truegreen_core.gates.completeness.words.workflows import KEEP_TWINS_APART
from truegreen_core.workflows.delivery import is_plumbing, only_deliver
from truegreen_core.workflows.expected import Leg
from truegreen_core.workflows.expressions.templates import resolve
from truegreen_core.workflows.expressions.values import Fragments, Truth, fragments_of
from truegreen_core.workflows.housekeeping_steps import Purpose, purpose_of
from truegreen_core.workflows.tracing import Keys
from truegreen_core.workflows.workflow import Step

_OF_A_CANCELLATION = {
    "job-unfinished",
    "run-unfinished",
    "job-missing",
    "job-skipped-after-failure",
}
_LIKELIHOOD = (Truth.FALSE, Truth.UNKNOWN, Truth.TRUE).index
# What is written there can make a later step verify more.
_STEERS_LATER_STEPS = ("GITHUB_ENV", "GITHUB_OUTPUT")


def may_leave_work(own: Expectation, twin: Expectation) -> bool:
    return bool(_likelier_in_twin(own, twin) or _verifying_more(twin, own))


def left_to_twin(own: Expectation, report: Report, twin: Expectation, seen: Report) -> set[Keys]:
    """The jobs, skipped here or run in part, that the twin must run.

    `seen` is what the twin's runs show.
    """
    favoured = _likelier_in_twin(own, twin)
    ended = {job.label.keys for job in seen.executed}

    def is_left(job: PlannedJob) -> bool:
        if twin.work_prospects.get(job.keys, Truth.FALSE) is Truth.FALSE:
            return False
        if not report.executed:
            return True
        # A job's output may say that the other run does the work. The twin then got as far.
        needs = {(*job.keys[:-1], need) for need in job.needs}
        was_reached = bool(job.sources.jobs) and needs <= ended
        return (job.keys in favoured or was_reached) and not _only_delivers(own, job)

    left = {job.keys for job in every_job(own.jobs) if job.keys in report.skipped and is_left(job)}
    ran = {job.label.keys for job in report.executed}
    return left | (_verifying_more(twin, own) & ran)


def _likelier_in_twin(own: Expectation, twin: Expectation) -> set[Keys]:
    """The jobs whose conditions favour the `push` run."""
    return {
        keys
        for keys, here in own.work_prospects.items()
        if _LIKELIHOOD(twin.work_prospects.get(keys, Truth.FALSE)) > _LIKELIHOOD(here)
    }


def _only_delivers(own: Expectation, job: PlannedJob) -> bool:
    legs = [leg for _, leg in leaves([job])]
    return bool(legs) and all(
        all(only_deliver(version.steps, leg.keys[-1]) for version in leg.versions)
        and not own.scope.policy.must_run(own.file, leg.keys)
        for leg in legs
    )


def _verifying_more(one: Expectation, other: Expectation) -> set[Keys]:
    """The jobs with a leg, or with steps that may verify something, that favour `one`'s event."""
    counterparts = {leg.identity: leg.versions[-1] for leg in other.legs_that_may_run}

    def verifies_more(here: Leg, there: Leg | None) -> bool:
        if there is None:
            return not only_deliver(here.steps)
        extra = [
            step
            for step in here.steps
            if _LIKELIHOOD(here.should_run(step, {})) > _LIKELIHOOD(there.should_run(step, {}))
            or _is_told_the_event(step, here)
        ]
        if all(map(_changes_no_result, extra)):
            return False
        return not only_deliver(extra) or _steer_a_shared_step(extra, here)

    # The last version is the head's, which both events share.
    return {
        leg.keys
        for leg in one.legs_that_may_run
        if verifies_more(leg.versions[-1], counterparts.get(leg.identity))
    }


def _is_told_the_event(step: Step, leg: Leg) -> bool:
    """Then the command may do more on either."""
    if not step.run or leg.should_run(step, {}) is Truth.FALSE:
        return False
    return any("event_name" in text.lower() for text in (step.run, *leg.variables(step).values()))


def _changes_no_result(step: Step) -> bool:
    return (purpose_of(step) is not Purpose.UNKNOWN or is_plumbing(step)) and not _steers(step)


def _steers(step: Step) -> bool:
    return any(name in (step.run or "") for name in _STEERS_LATER_STEPS)


def _steer_a_shared_step(extra: Sequence[Step], leg: Leg) -> bool:
    later = dropwhile(lambda step: step not in extra or not _steers(step), leg.steps)
    return any(
        step not in extra
        and leg.should_run(step, {}) is not Truth.FALSE
        and not _changes_no_result(step)
        for step in later
    )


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
    return outlasted and _share_a_group(own, twin)


def with_lasting_remedy(own: Expectation, twin: Expectation, report: Report) -> Report:
    """Where both runs are needed and one cancels the other, a re-run helps for one commit only."""
    if not _share_a_group(own, twin):
        return report
    findings = (
        each.model_copy(update={"remedy": f"{each.remedy} {KEEP_TWINS_APART}"})
        if each.code in ("job-unfinished", "run-unfinished")
        else each
        for each in report.findings
    )
    return replace(report, findings=tuple(findings))


def ran_all_that_was_expected(own: Expectation, twin: Expectation, done: Report) -> bool:
    ran = {job.leg.identity for job in done.executed if job.leg}
    in_part = _verifying_more(own, twin)
    expected = (leg for leg in own.legs_that_may_run if leg.required)
    return all(leg.identity in ran and leg.keys not in in_part for leg in expected)


def only_repeats(side: Expectation, report: Report) -> bool:
    """Whether every job that this run may start has its result from the expected run already."""
    ran = {job.leg.identity: job.leg.possible_steps for job in report.executed if job.leg}
    is_known = any(leaves(side.jobs))
    return is_known and all(
        leg.possible_steps <= ran.get(leg.identity, -1) for leg in side.legs_that_may_run
    )


def has_failed_job(runs: Sequence[WorkflowRun]) -> bool:
    return any(job.conclusion in ("failure", "timed_out") for run in runs for job in run.jobs)


def _share_a_group(own: Expectation, twin: Expectation) -> bool:
    return bool(_concurrency_groups(own) & _concurrency_groups(twin))


def _concurrency_groups(expectation: Expectation) -> set[Fragments]:
    scope, workflow = expectation.scope, expectation.workflows[0][1]
    context = event_context(scope.facts, scope.subject, expectation.event, None)
    written = workflow.concurrency_groups if workflow else ()
    return {fragments_of(resolve(group, context)) for group in written}
