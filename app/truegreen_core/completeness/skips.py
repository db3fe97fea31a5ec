"""Why a job was skipped, and whether that is a reason."""

from truegreen_core.completeness.expectations import Expectation
from truegreen_core.completeness.plan import PlannedJob, Results
from truegreen_core.expressions.values import Truth
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.verdict.findings import Finding
from truegreen_core.wording import jobs as words
from truegreen_core.wording import workflows as workflow_words
from truegreen_core.wording.jobs import JobLabel


def explain_skip(
    expectation: Expectation, job: PlannedJob, label: JobLabel, results: Results, run: WorkflowRun
) -> Finding:
    should_run = job.should_run(results)
    if should_run is not Truth.FALSE and _was_skipped_as_draft(expectation, job, results, run):
        return _after_draft(expectation, label, run)
    ancestors = [key for key in results if any(key in v.job.ancestors for v in job.versions)]
    broken = [key for key in ancestors if results[key] in ("failure", "cancelled")]
    if broken and should_run is not Truth.TRUE:
        mended = {**results, **dict.fromkeys(broken, "success")}
        if job.should_run(mended) is not Truth.FALSE:
            return words.skipped_after_failure(label, run, broken)
    if expectation.scope.policy.must_run(expectation.file, job.keys):
        return words.skipped_must_run(label, run, job.condition)
    if should_run is Truth.TRUE:
        return words.skipped_without_cause(label, run, job.condition)
    skipped_needs = [key for key in job.needs if results.get(key) == "skipped"]
    is_own_doing = job.should_run({**results, **dict.fromkeys(ancestors, "success")}) is Truth.FALSE
    return words.skipped(label, job.condition, () if is_own_doing else skipped_needs)


def _was_skipped_as_draft(
    expectation: Expectation, job: PlannedJob, results: Results, run: WorkflowRun
) -> bool:
    pull = expectation.scope.pull
    if pull is None or not job.draft_versions:
        return False
    ready_at = pull.draft_toggled_at[-1]
    # GitHub's times are whole seconds. In a tie, the run can be the one that readiness started.
    began_before = run.created_at < ready_at or (
        run.created_at == ready_at and not expectation.starts_on("ready_for_review")
    )
    return began_before and job.should_run_as_draft(results) is Truth.FALSE


def _after_draft(expectation: Expectation, label: JobLabel, run: WorkflowRun) -> Finding:
    scope = expectation.scope
    if scope.pull and expectation.starts_on("ready_for_review"):
        until = scope.grace_ends(scope.pull.draft_toggled_at[-1])
        if scope.facts.now < until:
            return workflow_words.awaited(expectation.file, (), until)
    return words.skipped_as_draft(label, run)
