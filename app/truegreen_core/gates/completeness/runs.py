"""Judges the runs of one workflow on one event: each run as a whole, then its jobs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.gates.completeness.advisory import extendable_ignore_list
from truegreen_core.gates.completeness.expectations import Expectation
from truegreen_core.gates.completeness.jobs import ExecutedJob, JobJudge
from truegreen_core.gates.completeness.matching import Matcher
from truegreen_core.gates.completeness.observed_jobs import ObservedJobs
from truegreen_core.gates.completeness.plan import PlannedLeg, leaves
from truegreen_core.gates.completeness.shared_branch import contending_runs, count_contenders
from truegreen_core.gates.completeness.starts import Start
from truegreen_core.gates.completeness.steps import did_nothing
from truegreen_core.gates.completeness.words import workflows as words
from truegreen_core.gates.completeness.words.housekeeping import wait_for_each_other
from truegreen_core.gates.completeness.words.jobs import JobLabel, awaiting_environment
from truegreen_core.verdict.findings import Effect, Finding
from truegreen_core.workflows.expressions.values import Truth
from truegreen_core.workflows.housekeeping import Excuse, with_callers
from truegreen_core.workflows.tracing import Keys

_HARMLESS = ("success", "skipped")


@dataclass(frozen=True)
class Report:
    findings: tuple[Finding, ...] = ()
    executed: tuple[ExecutedJob, ...] = ()
    skipped: frozenset[Keys] = frozenset()

    def __add__(self, other: "Report") -> "Report":
        return Report(
            self.findings + other.findings,
            self.executed + other.executed,
            self.skipped | other.skipped,
        )

    @property
    def blocks(self) -> bool:
        return any(finding.blocks for finding in self.findings)

    @property
    def waits(self) -> bool:
        return any(finding.effect is Effect.WAITS for finding in self.findings)


def runs_for(expectation: Expectation) -> list[WorkflowRun]:
    """The subject's own runs on its head, oldest first. `pull_requests[]` is never consulted."""
    scope, pull = expectation.scope, expectation.scope.pull
    if _is_for_other_bases(expectation):
        return []

    def is_own(run: WorkflowRun) -> bool:
        if (run.path, run.event) != (expectation.path, expectation.event):
            return False
        if run.head_sha != scope.facts.head_sha:
            return False
        if run.event == "merge_group":
            return True
        if run.head_branch not in (None, scope.subject.head_ref):
            return False
        if pull is None or run.event == "push":
            return True
        repositories = {run.head_repository_id, pull.head_repository_id} - {None}
        # A run from before the pull request belongs to another one, with its own base.
        return len(repositories) <= 1 and run.created_at >= pull.created_at

    return sorted(filter(is_own, scope.facts.runs), key=lambda run: (run.created_at, run.id))


def judge_runs(expectation: Expectation, runs: Sequence[WorkflowRun]) -> Report:
    matcher = Matcher(expectation)
    whole = tuple(dict.fromkeys(_judge_whole_runs(expectation, runs, matcher)))
    if whole and not any(run.jobs for run in runs):
        return Report(whole)  # Listing each job as missing would bury the one cause.
    # A run that waits only for exempt jobs has said all that the gate asks.
    settled = [_as_finished(run) if _is_settled(expectation, run, matcher) else run for run in runs]
    observed_jobs = ObservedJobs(settled, matcher, count_contenders(expectation))
    judge = JobJudge(expectation, settled, observed_jobs)
    judge.judge()
    findings = judge.findings
    if not all(run.is_finished for run in settled):
        # Passes are shown once the run is over: each one shown sooner would cost a write.
        findings = [finding for finding in findings if finding.blocks]
    elif not any(finding.blocks for finding in findings):
        findings += dict.fromkeys(_gaps_of_contenders(expectation, settled))
    return Report((*whole, *findings), tuple(judge.executed), frozenset(judge.skipped))


def owed_jobs(expectation: Expectation) -> list[str]:
    return [
        leg.names[0].text
        for _, leg in leaves(expectation.jobs)
        if leg.required and not expectation.exempts(leg.keys)
    ]


def _gaps_of_contenders(expectation: Expectation, runs: Sequence[WorkflowRun]) -> Iterator[Finding]:
    """No other run makes up for a green run's gap, unless the run is whole for another base."""
    green = {run.id: run for run in runs if run.conclusion in _HARMLESS}
    for run_id, others in contending_runs(expectation):
        if (run := green.get(run_id)) and all(_gaps(other, run) for other in others):
            yield from _gaps(expectation, run)


def _gaps(expectation: Expectation, run: WorkflowRun) -> list[Finding]:
    judge = JobJudge(expectation, [run], ObservedJobs([run], Matcher(expectation)))
    judge.judge()
    return judge.gaps


def _is_for_other_bases(expectation: Expectation) -> bool:
    """Then any run that it has belongs to another pull request from the same branch."""
    return expectation.event == "pull_request" and all(
        each.start is Start.BASE_UNMATCHED for each in expectation.startings
    )


def _judge_whole_runs(
    expectation: Expectation, runs: Sequence[WorkflowRun], matcher: Matcher
) -> Iterator[Finding]:
    file, contenders = expectation.file, count_contenders(expectation)
    for run in runs:
        if not run.is_finished:
            if deadlock := _deadlock(expectation, run, matcher):
                yield deadlock
            elif not _is_settled(expectation, run, matcher):
                yield from _held_by_environments(expectation, run, matcher)
                sooner = _may_be_outlasted_by_exempt_jobs(expectation, run, matcher)
                yield words.running(file, run, owed_jobs(expectation), may_settle_sooner=sooner)
        elif _is_left_to_its_jobs(run) or count_successors(run, runs) >= contenders:
            continue
        elif run.conclusion == "action_required" and not run.deleted:
            yield words.awaiting_approval(file, run)
        elif run.conclusion in ("cancelled", "action_required") or run.status != "completed":
            yield words.run_unfinished(file, run)
        else:
            yield words.run_failed(file, run, extendable_ignore_list(expectation))


def _held_by_environments(
    expectation: Expectation, run: WorkflowRun, matcher: Matcher
) -> Iterator[Finding]:
    if not any(job.status == "waiting" for job in run.jobs):
        return
    for slot, job in matcher.match(job for job in run.jobs if job.attempt == run.attempt):
        keys = slot.leg.keys if slot.leg else ()
        if job.status == "waiting" and not expectation.exempts(keys):
            label = JobLabel(job.name, expectation.file, keys)
            yield awaiting_environment(label, run, extendable_ignore_list(expectation, keys))


def _is_left_to_its_jobs(run: WorkflowRun) -> bool:
    """Whether the run succeeded, or a job's own finding says why it did not."""
    if run.status != "completed":
        return False
    latest = [job for job in run.jobs if job.attempt == run.attempt]
    return run.conclusion in _HARMLESS or any(
        job.conclusion not in (*_HARMLESS, None) for job in latest
    )


def count_successors(run: WorkflowRun, runs: Sequence[WorkflowRun]) -> int:
    def takes_its_place(other: WorkflowRun) -> bool:
        if (other.created_at, other.id) > (run.created_at, run.id):
            # A run that skipped everything stands in for no failure.
            only_skips = other.is_finished and all(
                job.conclusion == "skipped" or did_nothing(job) for job in other.jobs
            )
            return not (only_skips and other.jobs and run.conclusion != "action_required")
        ends = [job.completed_at for job in other.jobs if job.completed_at]
        outlasted = not other.is_finished or any(end > run.started_at for end in ends)
        return run.conclusion == "cancelled" and other.conclusion != "cancelled" and outlasted

    return sum(takes_its_place(other) for other in runs if other is not run)


def _is_settled(expectation: Expectation, run: WorkflowRun, matcher: Matcher) -> bool:
    return _legs_that_may_grow(expectation, run, matcher) == []


def _legs_that_may_grow(
    expectation: Expectation, run: WorkflowRun, matcher: Matcher
) -> list[PlannedLeg] | None:
    """None unless all that is seen of the required jobs has ended, while exempt ones go on."""
    if run.is_finished or not (
        expectation.scope.policy.workflows.ignore or expectation.excuses.jobs
    ):
        return None
    matched = list(matcher.match(job for job in run.jobs if job.attempt == run.attempt))
    pending = [slot.leg for slot, job in matched if job.conclusion is None]
    if not pending or not all(leg and expectation.exempts(leg.keys) for leg in pending):
        return None
    ended = {slot.leg for slot, job in matched if job.conclusion}
    skipped = [job.name for _, job in matched if job.conclusion == "skipped"]
    owed = [
        leg
        for job, leg in leaves(expectation.jobs)
        if not expectation.exempts(leg.keys) and not any(map(job.is_skipped_as, skipped))
    ]
    if not ended.issuperset(owed):
        return None
    # More legs of an open job may be yet to come, unless a job that needs it has started.
    whole = {
        (*site.keys[:-1], key)
        for leg in _legs_in_progress(run, matcher)
        for site in with_callers(leg.versions[0].site)
        for key in site.job.ancestors
    }
    return [e for e in owed if e.is_open and not any(e.keys[: len(keys)] == keys for keys in whole)]


def _legs_in_progress(run: WorkflowRun, matcher: Matcher) -> list[PlannedLeg]:
    matched = matcher.match(job for job in run.jobs if job.attempt == run.attempt)
    return [slot.leg for slot, job in matched if slot.leg and job.status == "in_progress"]


def _deadlock(expectation: Expectation, run: WorkflowRun, matcher: Matcher) -> Finding | None:
    """A block also ends the job's wait, and with it the run, which can then be judged."""
    if growing := _legs_that_may_grow(expectation, run, matcher):
        for leg in _legs_in_progress(run, matcher):
            if expectation.excuses.jobs.get(leg.keys, Excuse.HOUSEKEEPING) != Excuse.HOUSEKEEPING:
                for waiting, needed in zip(leg.keys, growing[0].keys, strict=False):
                    if waiting != needed:
                        return wait_for_each_other(expectation.file, waiting, needed)
    return None


def _may_be_outlasted_by_exempt_jobs(
    expectation: Expectation, run: WorkflowRun, matcher: Matcher
) -> bool:
    exempt = [
        leg
        for job, leg in leaves(expectation.jobs)
        if expectation.exempts(leg.keys) and job.should_run({}) is not Truth.FALSE
    ]
    if not exempt:
        return False
    latest = matcher.match(job for job in run.jobs if job.attempt == run.attempt)
    ended = {slot.leg for slot, job in latest if job.conclusion}
    return any(leg.is_open or leg not in ended for leg in exempt)


def _as_finished(run: WorkflowRun) -> WorkflowRun:
    return run.model_copy(update={"status": "completed"})
