"""Reads again whatever a pass rests on, just before it is published."""

from truegreen_app.gather.commit import is_queued
from truegreen_app.gather.external import check_runs, commit_statuses
from truegreen_app.gather.runs import matters, progress
from truegreen_app.gather.subjects import deciding_reviews
from truegreen_app.github.client import RepositoryClient
from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.subjects import MergeGroup, PullRequest, QueuedPullRequest, Subject
from truegreen_core.gates.completeness.external import is_result_of
from truegreen_core.gates.merge.scope import settle_scope


def confirm(client: RepositoryClient, facts: CommitFacts) -> bool:
    """False means: gather again."""
    if facts.external_checks and _has_new_external_result(client, facts):
        return False
    if not all(_still_stands(client, subject, facts.head_sha) for subject in facts.subjects):
        return False
    tips = {subject.base_ref: subject.change.base_tip.commit for subject in facts.subjects}
    if any(client.git.branch_tip(branch) != tip for branch, tip in tips.items()):
        return False
    judged = {run.id: progress(run) for run in facts.runs}
    runs = (reply.as_fact() for reply in client.actions.runs_on(facts.head_sha))
    return all(run.id in judged and progress(run) <= judged[run.id] for run in runs if matters(run))


def _has_new_external_result(client: RepositoryClient, facts: CommitFacts) -> bool:
    policies = (settle_scope(facts, subject).scope.policy for subject in facts.subjects)
    wanted = [each for policy in policies for each in policy.external]
    statuses = commit_statuses(client, facts.head_sha, wanted)
    if statuses is None and not facts.statuses_forbidden:
        return True
    new = {*check_runs(client, facts.head_sha), *(statuses or ())} - {*facts.external_checks}
    return any(is_result_of(each, check) for each in wanted for check in new)


def _still_stands(client: RepositoryClient, subject: Subject, head_sha: str) -> bool:
    if isinstance(subject, MergeGroup):
        approved = all(_is_still_approved(client, member) for member in subject.members)
        return approved and is_queued(client, subject.head_ref, head_sha)
    if not _is_still_approved(client, subject):
        return False
    earlier = (push.run for push in subject.earlier_push_runs if not push.run.deleted)
    if any(progress(client.actions.run(run.id).as_fact()) > progress(run) for run in earlier):
        return False
    pull = client.pulls.get(subject.number)
    judged = (head_sha, subject.base_ref, subject.draft)
    return pull.is_open and (pull.head.sha, pull.base.ref, pull.draft) == judged


def _is_still_approved(client: RepositoryClient, pull: PullRequest | QueuedPullRequest) -> bool:
    reviewers = {approval.user for approval in pull.approvals if approval.via == "review"}
    latest = deciding_reviews(client.pulls.reviews(pull.number)) if reviewers else {}
    return all(login in latest and latest[login].state == "APPROVED" for login in reviewers)
