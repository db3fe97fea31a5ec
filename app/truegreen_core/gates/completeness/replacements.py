"""A skip replaces neither a failure nor a pass, unless the job's cause to run is gone."""

from truegreen_core.gates.completeness.expectations import Expectation
from truegreen_core.gates.completeness.observed_jobs import ObservedJob, ObservedJobs
from truegreen_core.gates.completeness.plan import PlannedJob, Results, every_job, leaves
from truegreen_core.gates.completeness.shared_branch import count_contenders
from truegreen_core.gates.completeness.skips import Skip
from truegreen_core.gates.completeness.words.jobs import JobLabel
from truegreen_core.workflows.expressions.values import Truth
from truegreen_core.workflows.tracing import Sources, Topic


def replacing_skip(
    expectation: Expectation,
    observed_jobs: ObservedJobs,
    job: PlannedJob,
    label: JobLabel,
    results: Results,
) -> tuple[Skip, ObservedJob | None] | None:
    """The skip that now stands for the job, with the failure that a label waived, if one did."""
    slots = [slot for _, leg in leaves([job]) for slot in observed_jobs.slots_of(leg)]
    seen = observed_jobs.latest_skip(job, slots if job.legs[0].called is None else ())
    if seen is None:
        return None
    executions = list(filter(None, map(observed_jobs.decisive, slots)))
    if not executions or any(each.order >= seen.order for each in executions):
        return None
    skip = Skip(job, label, seen.run, job.legs[0] if seen.did_nothing else None)
    should_run = skip.should_run(results)
    in_same_run = [each.run is seen.run for each in executions]
    has_nothing_to_report = skip.reports_on_its_needs and should_run is not Truth.TRUE
    if has_nothing_to_report or (all(in_same_run) and should_run is Truth.FALSE):
        return skip, None
    failure = next((each for each in executions if each.has_failed), None)
    # A re-run sees the labels of its run, so only a new run can show that they changed.
    is_waived = should_run is Truth.UNKNOWN and not any(in_same_run)
    return (skip, failure) if failure and is_waived and _is_by_labels(expectation, skip) else None


def _is_by_labels(expectation: Expectation, skip: Skip) -> bool:
    job = skip.job
    if not _reads_labels(skip.sources) or expectation.scope.policy.must_run(
        expectation.file, job.keys
    ):
        return False
    if count_contenders(expectation) > 1:  # The labels may be another pull request's.
        return False
    ancestors = {(*job.keys[:-1], key) for key in job.ancestors}
    skipped = [each.name for each in skip.run.jobs if each.conclusion == "skipped"]
    return all(
        _reads_labels(other.sources)
        for other in every_job(expectation.jobs)
        if other.keys in ancestors and any(map(other.is_skipped_as, skipped))
    )


def _reads_labels(sources: Sources) -> bool:
    """The labels that the pull request has, and not what or who started the run."""
    return Topic.LABELS in sources.topics and not sources.topics & {Topic.ACTIVITY, Topic.ACTOR}
