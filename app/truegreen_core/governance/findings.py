"""What the policy's state, the changed definitions and people's commands add to a verdict."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.decisions import RefusedCommand
from truegreen_core.facts.subjects import MergeGroup, PullRequest
from truegreen_core.governance import words
from truegreen_core.governance.approvers import unreadable_teams
from truegreen_core.governance.consent import (
    Weakening,
    approvers_of,
    may_approve,
    may_override,
    overrides_in_force,
)
from truegreen_core.governance.governing import GoverningPolicy
from truegreen_core.governance.revision import Revisions
from truegreen_core.policy.policy import Policy
from truegreen_core.verdict.findings import Finding

# Anyone can comment, so refusals must not be able to fill the check.
REFUSALS_SHOWN = 3
_STARTING = ("run", "rerun", "/truegreen run")


def definition_findings(
    facts: CommitFacts,
    subject: PullRequest | MergeGroup,
    governing: GoverningPolicy,
    weakenings: Sequence[Weakening],
    excused: Mapping[str, str],
) -> Iterator[Finding]:
    """`excused` has, for a file, a failure on this head that its losses would excuse."""
    for problem in governing.base_problems:
        yield words.invalid_policy(problem, on_base=True)
    for problem in governing.head_problems:
        yield words.invalid_policy(problem, on_base=False)
    broken = {problem.path for problem in governing.head_problems}
    for path, in_file in groupby(weakenings, key=lambda weakening: weakening.change.path):
        listed = list(in_file)
        changes = [weakening.change for weakening in listed]
        if path in broken:
            continue
        has_loss = any(change.loss for change in changes)
        asks = governing.policy.definition_changes
        if (user := listed[0].approved_by) and path not in excused:
            yield words.weakening_approved(path, changes, user)
        elif not user and (asks == "report" or (asks == "losses" and not has_loss)):
            yield words.weakening_reported(path, changes)
        elif isinstance(subject, MergeGroup):
            yield words.weakened_in_queue(path, changes)
        else:
            approvers = approvers_of(facts, subject).entries if has_loss else ()
            yield words.weakened(path, changes, approvers, excused.get(path))
    if isinstance(subject, PullRequest) and any(each.change.loss for each in weakenings):
        yield from _approver_findings(facts, subject, weakenings)


def _approver_findings(
    facts: CommitFacts, pull: PullRequest, weakenings: Sequence[Weakening]
) -> Iterator[Finding]:
    for team, place in unreadable_teams(
        Revisions.of(pull.change, facts.sources).base_tip, pull.teams
    ):
        yield words.team_unreadable(team, place)
    if any(each.change.loss and not each.approved_by for each in weakenings):
        approvers = approvers_of(facts, pull)
        users = {
            approval.user
            for approval in pull.approvals
            if may_approve(approval, pull.author) and not approvers.include(approval.user)
        }
        yield from map(words.no_approver, sorted(users)[:REFUSALS_SHOWN])


def refusal_findings(
    facts: CommitFacts, pull: PullRequest, policy: Policy, others: Sequence[Finding]
) -> list[Finding]:
    """The App posts no comments, so the check is where a refused command is answered."""
    head_sha = facts.head_sha
    commands = [each for each in pull.refused_commands if not _is_made_good(each, facts, others)]
    refusals = [
        (approval, words.approval_refused(approval))
        for approval in pull.approvals
        if approval.via != "review" and not may_approve(approval, pull.author)
    ] + [
        (override, words.override_refused(override, policy))
        for override in overrides_in_force(pull, head_sha)
        if not may_override(override, policy)
    ]
    everything = [
        *refusals,
        *((each, words.command_refused(each)) for each in commands),
    ]
    everything.sort(key=lambda pair: (pair[0].decided_at, pair[0].user))
    on_head = [finding for decision, finding in everything if decision.head_sha == head_sha]
    return list(dict.fromkeys(on_head))[-REFUSALS_SHOWN:]


def _is_made_good(refused: RefusedCommand, facts: CommitFacts, findings: Sequence[Finding]) -> bool:
    """Whether a run has started since, and none from before still needs repeating."""
    earlier = {run.id for run in facts.runs if run.started_at <= refused.decided_at}
    return (
        refused.command in _STARTING
        and len(earlier) < len(facts.runs)
        and earlier.isdisjoint(finding.rerun for finding in findings)
    )
