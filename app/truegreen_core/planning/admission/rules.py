"""Decides whether a check or an ad hoc command may run."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta

from truegreen_core.planning.acceptance import Reason
from truegreen_core.planning.admission import words
from truegreen_core.planning.admission.decision import Answer, BroadReason, Decision, Ground
from truegreen_core.planning.standing import CheckState, Standing
from truegreen_core.policy.policy import Policy
from truegreen_core.policy.stages import Stage
from truegreen_core.receipts.receipt import RunReceipt

BUDGET_PERIOD = timedelta(days=1)


def admit_check(
    policy: Policy, name: str, standings: Mapping[Stage, Standing], reason: str | None = None
) -> Decision:
    """`standings` is how the check stands at each gate that this run could serve, nearest first.

    A targeted check needs none.
    """
    if policy.checks[name].cost == "targeted":
        return _granted(Answer.ADMIT, Ground.TARGETED, words.targeted(name), name, reason)
    gate = next((stage for stage, each in standings.items() if _needs_a_run(each)), None)
    if reason in tuple(BroadReason):
        why = words.reason_given(name, reason)
        return _granted(Answer.ADMIT, Ground.REASON_GIVEN, why, name, reason, gate)
    if gate:
        why = words.gate_lacks(gate, standings[gate])
        return _granted(Answer.ADMIT, Ground.GATE_LACKS, why, name, f"{gate}-gate", gate)
    proof = next((each.evidence for each in standings.values() if each.evidence), None)
    denial = Decision(
        answer=Answer.DENY,
        ground=Ground.NO_GATE_LACKS,
        why=words.no_gate_lacks(name, proof),
        check=name,
        evidence=proof.receipt.id if proof else None,
    )
    return _under_mode(policy, denial, Answer.ADMIT)


def admit_ad_hoc(
    policy: Policy, receipts: Iterable[RunReceipt], now: datetime, reason: str | None = None
) -> Decision:
    """The budget is the time that ad hoc commands took in the day up to `now`."""
    budget_ms = round(policy.admission.ad_hoc_budget * 1000)
    spent_ms = sum(
        each.duration_ms
        for each in receipts
        if each.check is None and each.started_at > now - BUDGET_PERIOD
    )
    if spent_ms < budget_ms:
        why = words.within_budget(spent_ms, budget_ms)
        return _granted(Answer.AD_HOC, Ground.WITHIN_BUDGET, why, None, reason)
    if reason in tuple(BroadReason):
        why = words.reason_given(None, reason)
        return _granted(Answer.AD_HOC, Ground.REASON_GIVEN, why, None, reason)
    why = words.budget_spent(spent_ms, budget_ms)
    denial = Decision(answer=Answer.DENY, ground=Ground.BUDGET_SPENT, why=why)
    return _under_mode(policy, denial, Answer.AD_HOC)


def _needs_a_run(standing: Standing) -> bool:
    """A pass on uncommitted changes lacks a commit, which another run would not supply."""
    is_open = standing.state not in (CheckState.PROVEN, CheckState.NOT_REQUIRED)
    return is_open and standing.reason is not Reason.UNCOMMITTED


def _granted(
    answer: Answer,
    ground: Ground,
    why: str,
    check: str | None,
    reason: str | None,
    gate: Stage | None = None,
) -> Decision:
    return Decision(
        answer=answer,
        ground=ground,
        why=why,
        check=check,
        reason=reason,
        gate=gate,
        requested_by_user=reason == BroadReason.MANUAL_USER_REQUEST,
    )


def _under_mode(policy: Policy, denial: Decision, otherwise: Answer) -> Decision:
    if policy.admission.mode == "enforce":
        return denial
    return denial.model_copy(update={"answer": otherwise, "advisory": True, "reason": "advisory"})
