"""What the policy's state, the changed definitions and people's commands add to a verdict."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from truegreen_core.facts.subjects import MergeGroup, PullRequest
from truegreen_core.governance import words
from truegreen_core.governance.consent import (
    Weakening,
    may_approve,
    may_override,
    overrides_in_force,
)
from truegreen_core.governance.governing import GoverningPolicy
from truegreen_core.policy.policy import Policy
from truegreen_core.verdict.findings import Finding

# Anyone can comment, so refusals must not be able to fill the check.
REFUSALS_SHOWN = 3


def definition_findings(
    subject: PullRequest | MergeGroup, governing: GoverningPolicy, weakenings: Sequence[Weakening]
) -> Iterator[Finding]:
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
        if user := listed[0].approved_by:
            yield words.weakening_approved(path, changes, user)
        elif governing.policy.definition_changes == "report":
            yield words.weakening_reported(path, changes)
        else:
            yield words.weakened(path, changes, in_queue=isinstance(subject, MergeGroup))


def refusal_findings(pull: PullRequest, head_sha: str, policy: Policy) -> list[Finding]:
    """The App posts no comments, so the check is where a refused command is answered."""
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
        *((each, words.command_refused(each)) for each in pull.refused_commands),
    ]
    everything.sort(key=lambda pair: (pair[0].decided_at, pair[0].user))
    on_head = [finding for decision, finding in everything if decision.head_sha == head_sha]
    return list(dict.fromkeys(on_head))[-REFUSALS_SHOWN:]
