"""Why a job was skipped, and whether that is a reason."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass

from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.gates.completeness.expectations import Expectation
from truegreen_core.gates.completeness.plan import PlannedJob, PlannedLeg, Results, every_job
from truegreen_core.gates.completeness.starts import arrivals
from truegreen_core.gates.completeness.words import skips as words
from truegreen_core.gates.completeness.words import workflows as workflow_words
from truegreen_core.gates.completeness.words.jobs import JobLabel
from truegreen_core.verdict.findings import Finding
from truegreen_core.workflows.expected import Leg
from truegreen_core.workflows.expressions.values import Truth
from truegreen_core.workflows.tracing import Keys, Sources, Topic, trace
from truegreen_core.workflows.workflow import Step

_DEFAULT_ACTIVITIES = {"opened", "synchronize", "reopened"}


@dataclass(frozen=True)
class Skip:
    """A job that was skipped or, with `leg`, one that is green with each of its steps skipped."""

    job: PlannedJob
    label: JobLabel
    run: WorkflowRun
    leg: PlannedLeg | None = None
    step: tuple[Leg, Step] | None = None  # in place of `leg`, one step of a job that passed

    @property
    def sources(self) -> Sources:
        if self.step:
            return trace([(self.step[0].site, self.condition)])
        return self.leg.step_sources if self.leg else self.job.sources

    @property
    def condition(self) -> str | None:
        if self.step:
            return self.step[1].condition
        return self.leg.step_condition if self.leg else self.job.condition

    @property
    def result(self) -> str:
        """What the jobs that need it see."""
        return "success" if self.leg else "skipped"

    @property
    def reports_on_its_needs(self) -> bool:
        """Like a summary or an alert, it has work only when a job before it does not pass."""
        passed, *broken = (
            self.should_run(dict.fromkeys(self.job.ancestors, result))
            for result in ("success", "failure", "cancelled")
        )
        return passed is Truth.FALSE and Truth.any(broken) is not Truth.FALSE

    def should_run(self, results: Results, event: Mapping[str, object] | None = None) -> Truth:
        if self.step:
            return self.step[0].should_run(self.step[1], results, event)
        if self.leg:
            return self.leg.runs_a_step(results, event)
        return self.job.should_run(results, event)


def explain_skip(
    expectation: Expectation,
    skip: Skip,
    results: Results,
    runs: Sequence[WorkflowRun],
    failed: Set[Keys],
) -> Finding:
    """`failed` has the jobs judged so far that failed, those that were allowed to as well."""
    job, label, run = skip.job, skip.label, skip.run
    should_run = skip.should_run(results)
    could_have_run = should_run is not Truth.FALSE
    if could_have_run and Topic.DRAFT in skip.sources.topics and began_as_draft(expectation, run):
        return after_draft(expectation, label, run)
    if broken := _broken_needs(skip, results, failed):
        return words.after_failure(label, run, broken)
    if could_have_run and (expected := owed_to_the_push(expectation, skip, results, runs)):
        return expected
    is_idle_summary = skip.leg is not None and skip.reports_on_its_needs
    if expectation.scope.policy.must_run(expectation.file, job.keys) and not is_idle_summary:
        named_alike = [each for each in every_job(expectation.jobs) if each.name == job.name]
        return words.must_run(label, run, skip.condition, has_namesake=len(named_alike) > 1)
    if should_run is Truth.TRUE:
        return words.without_cause(label, run, skip.condition)
    skipped = [key for key in results if key in job.ancestors and results[key] == "skipped"]
    if skip.leg or job.should_run(dict.fromkeys(job.ancestors, "success")) is Truth.FALSE:
        return words.skipped(label, skip.condition, ())
    if direct := [key for key in skipped if key in job.needs]:
        return words.skipped(label, skip.condition, direct)
    if skipped and not could_have_run:
        return words.through_others(label, skipped)
    return words.skipped(label, skip.condition, ())


def began_as_draft(expectation: Expectation, run: WorkflowRun) -> bool:
    """Whether the run is from before the pull request was last marked ready."""
    pull = expectation.scope.pull
    if pull is None or pull.draft or not pull.draft_toggled_at or run.event == "push":
        return False
    ready_at = pull.draft_toggled_at[-1]
    # GitHub's times are whole seconds. In a tie, the run can be the one that readiness started.
    return run.created_at < ready_at or (
        run.created_at == ready_at and not expectation.starts_on("ready_for_review")
    )


def after_draft(expectation: Expectation, label: JobLabel, run: WorkflowRun) -> Finding:
    scope = expectation.scope
    if scope.pull and expectation.starts_on("ready_for_review"):
        until = scope.grace_ends(scope.pull.draft_toggled_at[-1])
        if scope.facts.now < until:
            return workflow_words.awaited(expectation.file, (), until)
    return words.as_draft(label, run)


def _broken_needs(skip: Skip, results: Results, failed: Set[Keys]) -> list[str]:
    job, should_run = skip.job, skip.should_run(results)
    if should_run is Truth.TRUE:
        return []
    broken = [
        key for key in results if key in job.ancestors and results[key] in ("failure", "cancelled")
    ]
    mended = skip.should_run({**results, **dict.fromkeys(broken, "success")})
    if mended is Truth.FALSE:
        return []
    if broken or all(leg.continue_on_error is Truth.TRUE for leg in job.legs):
        return broken
    # Under `continue-on-error` a failed job counts as a success, but its outputs may be empty.
    return sorted("/".join(keys) for keys in skip.sources.jobs & failed)


def owed_to_the_push(
    expectation: Expectation, skip: Skip, results: Results, runs: Sequence[WorkflowRun]
) -> Finding | None:
    """A run that a label or an edit started may skip only what the commit's own run dealt with."""
    scope, pull = expectation.scope, expectation.scope.pull
    if pull is None or expectation.event != "pull_request" or not expectation.is_required:
        return None
    if Topic.ACTIVITY not in skip.sources.topics or expectation.activities <= _DEFAULT_ACTIVITIES:
        return None
    on_arrival = {
        skip.should_run(results, {"action": action, "label": None, "changes": None})
        for action in arrivals(scope.facts, pull)
    }
    is_certain = on_arrival == {Truth.TRUE}
    suspects = runs if is_certain else runs[:1]
    cancelled = next((run for run in suspects if run.conclusion == "cancelled"), None)
    if cancelled and on_arrival != {Truth.FALSE}:
        return words.after_cancellation(skip.label, cancelled)
    if not is_certain:
        return None
    until = scope.grace_ends(pull.seen_at)
    if scope.facts.now < until:
        return workflow_words.awaited(expectation.file, (), until)
    return words.by_activity(skip.label, skip.run, skip.condition)
