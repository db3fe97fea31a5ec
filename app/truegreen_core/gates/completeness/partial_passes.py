"""A green job that left out work, for a cause that would not excuse a skip of the whole job."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace

from truegreen_core.facts.runs import JobReceipt, WorkflowRun
from truegreen_core.gates.completeness.expectations import Expectation
from truegreen_core.gates.completeness.plan import PlannedLeg, Results
from truegreen_core.gates.completeness.skips import (
    Skip,
    after_draft,
    began_as_draft,
    owed_to_the_push,
)
from truegreen_core.gates.completeness.steps import conclusions_of, steps_that
from truegreen_core.gates.completeness.words import skips as words
from truegreen_core.verdict.findings import Finding
from truegreen_core.workflows.expected import Leg
from truegreen_core.workflows.expressions.templates import parse_template
from truegreen_core.workflows.expressions.values import Truth
from truegreen_core.workflows.tracing import Keys, Topic, trace


@dataclass(frozen=True)
class Pass:
    whole: Skip  # the job, as if it had been skipped
    leg: PlannedLeg
    execution: JobReceipt
    executions: Sequence[JobReceipt]  # all of this leg on the commit


def shortfall(
    expectation: Expectation,
    passed: Pass,
    results: Results,
    runs: Sequence[WorkflowRun],
    failed: Set[Keys],
) -> Finding | None:
    whole, leg = passed.whole, passed.leg
    skips = list(_skipped_steps(passed, results))
    deciding = [(version.site, skip.condition) for skip in skips for version in leg.versions]
    deciding += [(each.site, str(each.site.job.matrix)) for each in leg.versions if leg.is_open]
    if began_as_draft(expectation, whole.run) and whole.should_run(results) is not Truth.FALSE:
        given = [(each.site, text) for each in leg.versions for text in _given(each, results)]
        if Topic.DRAFT in trace([*deciding, *given]).topics:
            return words.in_part(after_draft(expectation, whole.label, whole.run), whole.label)
    broken = trace(deciding).jobs & failed
    if broken and leg.continue_on_error is not Truth.TRUE:
        names = sorted("/".join(keys) for keys in broken)
        return words.in_part(words.after_failure(whole.label, whole.run, names), whole.label)
    for skip in skips:
        expected = owed_to_the_push(expectation, skip, results, runs)
        if expected and not _has_ever_passed(skip, passed):
            return words.in_part(expected, whole.label)
    return None


def _has_ever_passed(skip: Skip, passed: Pass) -> bool:
    step = skip.step
    return any(step and "success" in conclusions_of(step[1], each) for each in passed.executions)


def _skipped_steps(passed: Pass, results: Results) -> Iterator[Skip]:
    """Those that may have been skipped, and could run now."""
    if not steps_that(passed.execution, "skipped"):
        return
    for version in passed.leg.versions:
        for step in version.steps:
            if (
                step.condition
                and conclusions_of(step, passed.execution) != {"success"}
                and version.should_run(step, results) is not Truth.FALSE
            ):
                yield replace(passed.whole, step=(version, step))


def _given(leg: Leg, results: Results) -> Iterator[str]:
    """The expressions in its commands and variables. One with outputs is judged by their use."""
    site = leg.site
    if site.job.outputs:
        return
    texts = [*site.workflow.env.values(), *site.job.env.values()]
    for step in leg.steps:
        if leg.should_run(step, results) is not Truth.FALSE:
            texts += [step.run or "", *step.inputs.values(), *step.env.values()]
    yield from (each.source for text in texts for each in parse_template(text).expressions)
