"""Whose approval and whose override count."""

from collections.abc import Iterable
from dataclasses import dataclass

from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.decisions import Approval, Override
from truegreen_core.facts.subjects import MergeGroup, PullRequest, QueuedPullRequest
from truegreen_core.governance.changes.change import DefinitionChange
from truegreen_core.governance.revision import Revisions
from truegreen_core.governance.weakenings import changed_files_behind, find_weakenings
from truegreen_core.policy.load import POLICY_PATHS
from truegreen_core.policy.policy import Policy


@dataclass(frozen=True)
class Weakening:
    change: DefinitionChange
    approved_by: str | None


def review_weakenings(
    facts: CommitFacts, subject: PullRequest | MergeGroup
) -> tuple[Weakening, ...]:
    changes = _changes(facts, subject)
    if isinstance(subject, PullRequest):
        return tuple(Weakening(each, _approver(facts, subject, each.path)) for each in changes)
    if not changes:
        return ()
    # The group's files are merged ones that nobody saw, so consent is read from its members.
    approvers: dict[str, list[str | None]] = {}
    for member in subject.members:
        for change in _changes(facts, member):
            approvers.setdefault(change.path, []).append(_approver(facts, member, change.path))
    unanimous = {path: users[0] for path, users in approvers.items() if all(users)}
    return tuple(Weakening(change, unanimous.get(change.path)) for change in changes)


def may_approve(approval: Approval, author: str) -> bool:
    return approval.by_admin or (approval.by_writer and approval.user.lower() != author.lower())


def may_override(override: Override, policy: Policy) -> bool:
    return {"admin": override.by_admin, "write": override.by_writer, "none": False}[policy.override]


def overrides_in_force(pull: PullRequest, head_sha: str) -> Iterable[Override]:
    """An override holds only for one head going into one base."""
    return (
        override
        for override in pull.overrides
        if override.head_sha == head_sha
        and (pull.base_changed_at is None or override.decided_at > pull.base_changed_at)
    )


def _changes(
    facts: CommitFacts, source: PullRequest | MergeGroup | QueuedPullRequest
) -> tuple[DefinitionChange, ...]:
    revisions = Revisions.of(source.change, facts.sources)
    return find_weakenings(revisions, facts.repository.full_name, source.head_ref)


def _approver(facts: CommitFacts, pull: PullRequest | QueuedPullRequest, path: str) -> str | None:
    if not pull.approvals:
        return None
    # A new file needs no approval of its own, yet steps that were moved into it are what was seen.
    behind = changed_files_behind(Revisions.of(pull.change, facts.sources), path)
    paths = POLICY_PATHS if path in POLICY_PATHS else (path, *behind)
    files = pull.change.head.files
    for approval in sorted(pull.approvals, key=lambda each: (each.decided_at, each.user)):
        same_content = all(approval.files.get(each) == files.get(each) for each in paths)
        if same_content and may_approve(approval, pull.author):
            return approval.user
    return None
