"""Pull requests from one branch into different bases. Nothing tells their runs apart.

A run is known to be a pull request's own only if no other was open when it was created.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from truegreen_core.errors import InvalidFileError
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.facts.subjects import PullRequest, Sibling
from truegreen_core.gates.completeness.expectations import Expectation
from truegreen_core.governance.revision import Revisions

# How long after a pull request's end the run that its `closed` event starts may be created.
_CLOSING_RUN_DELAY = timedelta(minutes=1)


@dataclass(frozen=True)
class OtherPull:
    created_at: datetime
    closed_at: datetime | None
    seen_at: datetime
    has_taken_a_run: bool  # if one of those that may be this subject's is certain to be its
    expectation: Expectation | None = None  # known only of another subject

    def may_own(self, run: WorkflowRun) -> bool:
        return self.created_at <= run.created_at <= (self.closed_at or run.created_at)


def count_contenders(expectation: Expectation) -> int:
    """How many of the newest runs must all be green, since any of them may be this subject's."""
    other_pulls = list(_other_pulls(expectation))
    runs = _newest_first(expectation) if other_pulls else []
    for index, run in enumerate(runs):
        if _is_own(run, other_pulls) and not _leaves_a_job_to(run, runs[index + 1 :]):
            return index + 1
    return max(len(runs), 1 + len(other_pulls))


def contending_runs(expectation: Expectation) -> Iterator[tuple[int, list[Expectation]]]:
    """The id of each run that may be this subject's, and what its other possible owners expect."""
    if other_pulls := list(_other_pulls(expectation)):
        for run in _newest_first(expectation)[: count_contenders(expectation)]:
            yield run.id, [e.expectation for e in other_pulls if e.expectation and e.may_own(run)]


def later_other_pulls(expectation: Expectation) -> list[OtherPull]:
    """Those whose runs are among this subject's, unless one is known to be its own."""
    other_pulls = list(_other_pulls(expectation))
    runs = _newest_first(expectation) if other_pulls else []
    has_own = any(_is_own(run, other_pulls) for run in runs)
    return [
        other_pull
        for other_pull in other_pulls
        if other_pull.has_taken_a_run
        and (other_pull.closed_at is None or (not has_own and any(map(other_pull.may_own, runs))))
    ]


def _is_own(run: WorkflowRun, other_pulls: Sequence[OtherPull]) -> bool:
    return not any(other_pull.may_own(run) for other_pull in other_pulls)


def _leaves_a_job_to(run: WorkflowRun, older: Sequence[WorkflowRun]) -> bool:
    latest = {job.name: job.conclusion for job in run.jobs_by_attempt}
    if older and "cancelled" in (run.conclusion, *latest.values()):
        return True
    skipped = {job.name for job in run.jobs if job.conclusion == "skipped"}
    ran = {job.name for other in older for job in other.jobs if job.conclusion != "skipped"}
    return any(name.startswith(tuple(skipped)) for name in ran)


def _newest_first(expectation: Expectation) -> list[WorkflowRun]:
    pull = expectation.scope.pull
    runs = (
        run
        for run in expectation.scope.facts.runs
        if pull
        and (run.path, run.event) == (expectation.path, expectation.event)
        and run.head_branch in (None, pull.head_ref)
        and run.created_at >= (pull.base_changed_at or pull.created_at)
    )
    return sorted(runs, key=lambda run: (run.created_at, run.id), reverse=True)


def _other_pulls(expectation: Expectation) -> Iterator[OtherPull]:
    scope, pull = expectation.scope, expectation.scope.pull
    if pull is None or expectation.event != "pull_request":
        return
    for other in scope.facts.subjects:
        if isinstance(other, PullRequest) and _share_a_branch(pull, other):
            revisions = Revisions.of(other.change, scope.facts.sources)
            other_pull = replace(
                expectation, scope=replace(scope, subject=other, revisions=revisions)
            )
            if _is_readable(other_pull) and (other_pull.may_start or other.base_changed_at):
                takes = other.number > pull.number and other_pull.is_required
                yield OtherPull(other.created_at, None, other.seen_at, takes, other_pull)
    committed_at = scope.facts.head_committed_at
    was_pushed = committed_at is not None and committed_at > pull.created_at
    for sibling in pull.siblings:
        closed_at = sibling.closed_at
        has_overlapped = closed_at is None or closed_at > pull.created_at
        if (has_overlapped or sibling.number > pull.number) and _starts_for(expectation, sibling):
            if closed_at and expectation.starts_on("closed"):
                closed_at += _CLOSING_RUN_DELAY
            takes = was_pushed or sibling.number > pull.number
            yield OtherPull(sibling.created_at, closed_at, pull.seen_at, takes)


def _starts_for(expectation: Expectation, sibling: Sibling) -> bool:
    triggers = (each.triggers.get(expectation.event) for _, each in expectation.workflows if each)
    return any(trigger and trigger.accepts_branch(sibling.base_ref) for trigger in triggers)


def _share_a_branch(pull: PullRequest, other: PullRequest) -> bool:
    branches = {(each.head_ref, each.head_repository_id) for each in (pull, other)}
    return other.number != pull.number and len(branches) == 1


def _is_readable(expectation: Expectation) -> bool:
    try:
        return bool(expectation.startings)
    except InvalidFileError:  # That pull request's own verdict blocks the commit.
        return False
