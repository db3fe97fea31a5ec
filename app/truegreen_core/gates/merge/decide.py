"""The merge gate's verdict on one commit."""

from functools import partial

from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.subjects import MergeGroup, PullRequest
from truegreen_core.gates.completeness.expectations import Scope
from truegreen_core.gates.completeness.remedies import with_ways_to_prove
from truegreen_core.gates.completeness.subject import judge_completeness
from truegreen_core.gates.merge.checks import is_being_produced, merge_plan
from truegreen_core.gates.merge.conclusion import conclude
from truegreen_core.gates.merge.lost_tests import lost_tests
from truegreen_core.gates.merge.overlap import told_once
from truegreen_core.gates.merge.reasons import with_reasons
from truegreen_core.gates.merge.receipts import receipt_findings
from truegreen_core.gates.merge.reuses import reuse_findings
from truegreen_core.gates.merge.scope import settle_scope
from truegreen_core.gates.merge.start_actions import how_to_start
from truegreen_core.gates.merge.words.queue import for_merge_group, member_blocked, member_waiting
from truegreen_core.governance import words
from truegreen_core.governance.consent import may_override, overrides_in_force
from truegreen_core.governance.findings import refusal_findings
from truegreen_core.planning.findings import plan_findings
from truegreen_core.planning.known_failures.words import failure_findings
from truegreen_core.verdict.findings import Effect, Finding
from truegreen_core.verdict.verdict import State, Verdict

_WORST_FIRST = (
    State.BLOCKED,
    State.WAITING,
    State.REPORTED,
    State.OVERRIDDEN,
    State.UNGATED,
    State.PROVEN,
)


def decide(facts: CommitFacts) -> Verdict:
    """GitHub shows one result to all subjects with this head, so the worst is the commit's."""
    if not facts.subjects:
        return Verdict(state=State.WAITING, title="No open pull request has this commit")
    verdicts = {_name(subject): decide_subject(facts, subject) for subject in facts.subjects}
    worst, *others = sorted(
        verdicts, key=lambda name: (_WORST_FIRST.index(verdicts[name].state), name)
    )
    verdict = verdicts[worst]
    if not others:
        return verdict
    # Another subject's timer can still make its verdict the worse one.
    timers = filter(None, (each.recheck_at for each in verdicts.values()))
    note = words.shared_head(worst, others).model_copy(update={"until": min(timers, default=None)})
    return verdict.model_copy(update={"findings": (*verdict.findings, note)})


def decide_subject(facts: CommitFacts, subject: PullRequest | MergeGroup) -> Verdict:
    settled = settle_scope(facts, subject)
    policy = settled.scope.policy
    findings = [*settled.findings, *_evidence_findings(settled.scope)]
    override = None
    if isinstance(subject, PullRequest):
        findings += lost_tests(settled.scope)
        findings += (each for failure in subject.failures for each in failure_findings(failure))
        findings += refusal_findings(facts, subject, policy, findings)
        allowed = [
            o for o in overrides_in_force(subject, facts.head_sha) if may_override(o, policy)
        ]
        override = max(allowed, key=lambda each: (each.decided_at, each.user), default=None)
    else:
        findings = list(map(for_merge_group, findings))
        if not any(finding.blocks for finding in findings):
            findings += _member_findings(subject)
    return conclude(findings, policy, override, facts.evidence)


def _member_findings(group: MergeGroup) -> list[Finding]:
    """The queue's run may skip a job that has since failed on the pull request."""
    wording = {State.BLOCKED.value: member_blocked, State.WAITING.value: member_waiting}
    return [wording[m.state](m.number) for m in group.member_verdicts if m.state in wording]


def _evidence_findings(scope: Scope) -> list[Finding]:
    report = judge_completeness(scope)
    is_waiting = any(finding.effect is Effect.WAITS for finding in report.findings)
    plan = merge_plan(scope, report.executed)
    of_checks = list(
        plan_findings(
            plan,
            scope.subject.invalidated_by,
            may_still_arrive=is_waiting or is_being_produced(scope),
            starter=partial(how_to_start, scope, report.executed),
        )
    )
    of_checks = [with_ways_to_prove(scope, plan, finding) for finding in of_checks]
    of_checks += reuse_findings(scope, report.executed, plan)
    of_receipts = list(receipt_findings(scope, report.executed))
    return list(with_reasons(scope, plan, told_once(of_checks, of_receipts, report.findings)))


def _name(subject: PullRequest | MergeGroup) -> str:
    return f"#{subject.number}" if isinstance(subject, PullRequest) else subject.head_ref
