"""Settles, for one subject, which definitions and which policy judge it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.subjects import MergeGroup, PullRequest
from truegreen_core.gates.completeness.expectations import Scope
from truegreen_core.gates.merge.excuses import excused_failures
from truegreen_core.governance.consent import Weakening, review_weakenings
from truegreen_core.governance.findings import definition_findings
from truegreen_core.governance.governing import governing_policy
from truegreen_core.governance.inheritance.findings import (
    edited_organisation_findings,
    shared_policy_findings,
)
from truegreen_core.governance.revision import Revisions
from truegreen_core.governance.weakenings import changes_policy
from truegreen_core.policy.load import POLICY_PATHS
from truegreen_core.verdict.findings import Finding


@dataclass(frozen=True)
class Settled:
    scope: Scope
    findings: tuple[Finding, ...]  # about the definitions themselves


def scopes_of(facts: CommitFacts) -> tuple[Scope, ...]:
    return tuple(settle_scope(facts, subject).scope for subject in facts.subjects)


def settle_scope(facts: CommitFacts, subject: PullRequest | MergeGroup) -> Settled:
    revisions = Revisions.of(subject.change, facts.sources)
    weakenings = review_weakenings(facts, subject)
    governing = governing_policy(revisions, weakenings)
    scope = Scope(facts, subject, revisions, governing.policy)
    excused = _excused(scope, weakenings)
    if any(path in POLICY_PATHS for path in excused):
        # The change's own `mode: report` would let through the finding that holds it.
        mode = governing_policy(revisions, ()).policy.mode
        scope = replace(scope, policy=scope.policy.model_copy(update={"mode": mode}))
    findings = definition_findings(facts, subject, governing, weakenings, excused)
    edited = revisions.head if changes_policy(revisions) else None
    shared = shared_policy_findings(revisions.base_tip, edited)
    return Settled(scope, (*findings, *edited_organisation_findings(revisions), *shared))


def _excused(scope: Scope, weakenings: Sequence[Weakening]) -> dict[str, str]:
    """Looked for before anyone has approved too, so that the check asks for the right thing."""
    losses = [each.change.loss for each in weakenings if each.change.loss and each.by_review_alone]
    unapproved = governing_policy(scope.revisions, ()).policy if losses else scope.policy
    if unapproved.definition_changes == "report":
        # Even there, a policy applies only once it is approved.
        losses = [loss for loss in losses if loss.path in POLICY_PATHS]
    if not losses:
        return {}
    all_approved = [Weakening(each.change, approved_by="anyone") for each in weakenings]
    approved = replace(scope, policy=governing_policy(scope.revisions, all_approved).policy)
    return excused_failures(approved, unapproved, losses)
