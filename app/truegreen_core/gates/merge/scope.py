"""Settles, for one subject, which definitions and which policy judge it."""

from dataclasses import dataclass

from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.subjects import MergeGroup, PullRequest
from truegreen_core.gates.completeness.expectations import Scope
from truegreen_core.governance.consent import review_weakenings
from truegreen_core.governance.findings import definition_findings
from truegreen_core.governance.governing import governing_policy
from truegreen_core.governance.revision import Revisions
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
    return Settled(
        Scope(facts, subject, revisions, governing.policy),
        tuple(definition_findings(subject, governing, weakenings)),
    )
