"""Reads again whatever a pass rests on, just before it is published."""

from collections.abc import Callable, Iterator
from functools import partial

from truegreen_app.gather.base_moves import is_harmless_move
from truegreen_app.gather.external import check_runs, commit_statuses
from truegreen_app.gather.first_reads import is_queued
from truegreen_app.gather.runs import matters, progress
from truegreen_app.gather.subjects import deciding_reviews
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.together import read_each, together
from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.facts.subjects import MergeGroup, PullRequest, QueuedPullRequest
from truegreen_core.gates.completeness.external import is_result_of
from truegreen_core.gates.merge.scope import settle_scope


def confirm(client: RepositoryClient, facts: CommitFacts) -> bool:
    """False means: gather again."""
    branches = sorted({subject.base_ref for subject in facts.subjects})
    stands, read = together(
        lambda: _stands(client, facts), lambda: read_each(client.git.branch_tip, branches)
    )
    tips = dict(zip(branches, read, strict=True))
    moves = [(subject.change.base_tip, tips[subject.base_ref]) for subject in facts.subjects]
    if not stands or all(base.commit == tip for base, tip in moves):
        return stands
    # A busy branch never holds still. Comparing takes time, so the rest is read once more.
    return all(
        is_harmless_move(client, base.commit, tip, also=base.files) for base, tip in moves
    ) and _stands(client, facts)


def _stands(client: RepositoryClient, facts: CommitFacts) -> bool:
    return all(read_each(lambda holds: holds(), _conditions(client, facts)))


def _conditions(client: RepositoryClient, facts: CommitFacts) -> Iterator[Callable[[], bool]]:
    yield partial(_has_the_same_runs, client, facts)
    if facts.external_checks:
        yield lambda: not _has_new_external_result(client, facts)
    for subject in facts.subjects:
        if isinstance(subject, MergeGroup):
            yield partial(is_queued, client, subject.head_ref, facts.head_sha)
            yield from (partial(_is_still_approved, client, each) for each in subject.members)
        else:
            yield partial(_is_unchanged, client, subject, facts.head_sha)
            yield partial(_is_still_approved, client, subject)
            earlier = (push.run for push in subject.earlier_push_runs if not push.run.deleted)
            yield from (partial(_has_not_moved, client, run) for run in earlier)


def _has_the_same_runs(client: RepositoryClient, facts: CommitFacts) -> bool:
    judged = {run.id: progress(run) for run in facts.runs}
    runs = (reply.as_fact() for reply in client.actions.runs_on(facts.head_sha))
    return all(run.id in judged and progress(run) <= judged[run.id] for run in runs if matters(run))


def _has_not_moved(client: RepositoryClient, run: WorkflowRun) -> bool:
    return progress(client.actions.run(run.id).as_fact()) <= progress(run)


def _has_new_external_result(client: RepositoryClient, facts: CommitFacts) -> bool:
    policies = (settle_scope(facts, subject).scope.policy for subject in facts.subjects)
    wanted = [each for policy in policies for each in policy.external]
    checks, statuses = together(
        lambda: check_runs(client, facts.head_sha),
        lambda: commit_statuses(client, facts.head_sha, wanted),
    )
    if statuses is None and not facts.statuses_forbidden:
        return True
    new = {*checks, *(statuses or ())} - {*facts.external_checks}
    return any(is_result_of(each, check) for each in wanted for check in new)


def _is_unchanged(client: RepositoryClient, subject: PullRequest, head_sha: str) -> bool:
    pull = client.pulls.get(subject.number)
    judged = (head_sha, subject.base_ref, subject.draft)
    return pull.is_open and (pull.head.sha, pull.base.ref, pull.draft) == judged


def _is_still_approved(client: RepositoryClient, pull: PullRequest | QueuedPullRequest) -> bool:
    reviewers = {approval.user for approval in pull.approvals if approval.via == "review"}
    latest = deciding_reviews(client.pulls.reviews(pull.number)) if reviewers else {}
    return all(login in latest and latest[login].state == "APPROVED" for login in reviewers)
