"""Whose approval and whose override count."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.decisions import Approval, Override
from truegreen_core.facts.subjects import MergeGroup, PullRequest, QueuedPullRequest
from truegreen_core.governance.approvers import Approvers
from truegreen_core.governance.changes.change import DefinitionChange
from truegreen_core.governance.revision import Revisions, policy_of
from truegreen_core.governance.weakenings import changed_files_behind, find_weakenings
from truegreen_core.policy.load import POLICY_PATHS
from truegreen_core.policy.policy import Policy


@dataclass(frozen=True)
class Weakening:
    change: DefinitionChange
    approved_by: str | None
    by_review_alone: bool = False  # nobody who may approve used the button or the comment


def review_weakenings(
    facts: CommitFacts, subject: PullRequest | MergeGroup
) -> tuple[Weakening, ...]:
    changes = _changes(facts, subject)
    if isinstance(subject, PullRequest):
        return _weakenings(facts, subject, changes)
    if not changes:
        return ()
    # The group's files are merged ones that nobody saw, so consent is read from its members.
    base = policy_of(Revisions.of(subject.change, facts.sources).base_tip)
    asks_for_all = base.definition_changes != "losses"
    approvers: dict[str, list[str | None]] = {}
    for member in subject.members:
        for each in _weakenings(facts, member, _changes(facts, member)):
            # Under `losses`, an edit that needed no approval leaves another member's standing.
            if each.approved_by or each.change.loss or asks_for_all:
                approvers.setdefault(each.change.path, []).append(each.approved_by)
    unanimous = {path: users[0] for path, users in approvers.items() if all(users)}
    return tuple(Weakening(change, unanimous.get(change.path)) for change in changes)


def approvers_of(facts: CommitFacts, pull: PullRequest | QueuedPullRequest) -> Approvers:
    base = policy_of(Revisions.of(pull.change, facts.sources).base_tip)
    return Approvers(base.approvers, pull.teams)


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


def _weakenings(
    facts: CommitFacts, pull: PullRequest | QueuedPullRequest, changes: Sequence[DefinitionChange]
) -> tuple[Weakening, ...]:
    """A file is approved as a whole."""
    found: list[Weakening] = []
    for path, group in groupby(changes, key=lambda change: change.path):
        in_file = list(group)
        approvals = _approvals_of(facts, pull, path)
        if approvals and (lost := {change.where for change in in_file if change.loss}):
            approvers = approvers_of(facts, pull)
            # A list that matches nobody must not lock out the change that repairs it.
            is_repair = lost == {"approvers"} and path in POLICY_PATHS and approvers.match_nobody
            approvals = [
                a for a in approvals if approvers.include(a.user) or (is_repair and a.by_admin)
            ]
        user = approvals[0].user if approvals else None
        by_review_alone = all(approval.via == "review" for approval in approvals)
        found += (Weakening(change, user, by_review_alone) for change in in_file)
    return tuple(found)


def _approvals_of(
    facts: CommitFacts, pull: PullRequest | QueuedPullRequest, path: str
) -> list[Approval]:
    if not pull.approvals:
        return []
    # A new file needs no approval of its own, yet steps that were moved into it are what was seen.
    behind = changed_files_behind(Revisions.of(pull.change, facts.sources), path)
    paths = POLICY_PATHS if path in POLICY_PATHS else (path, *behind)
    files = pull.change.head.files
    return [
        approval
        for approval in sorted(pull.approvals, key=lambda each: (each.decided_at, each.user))
        if all(approval.files.get(each) == files.get(each) for each in paths)
        and may_approve(approval, pull.author)
    ]
