"""Why a run is admitted or denied."""

import shlex

from truegreen_core.facts.evidence import Evidence
from truegreen_core.planning.admission.decision import Answer, BroadReason, Decision
from truegreen_core.planning.standing import Standing
from truegreen_core.planning.words import describe_duration, describe_evidence, explain
from truegreen_core.policy.stages import Stage
from truegreen_core.verdict.findings import quote


def describe_decision(decision: Decision) -> str:
    if decision.answer is Answer.DENY:
        return f"Denied: {decision.why} {_way_past(decision)}"
    if decision.advisory:
        return f"Warning: {decision.why} It may run, because `admission` is advisory."
    return f"{'Admitted' if decision.answer is Answer.ADMIT else 'Ad hoc'}: {decision.why}"


def targeted(check: str) -> str:
    return f"{quote(check)} is a targeted check."


def reason_given(check: str | None, reason: str | None) -> str:
    subject = f"{quote(check)} is broad, and" if check else "The ad hoc budget is spent, but this"
    if reason == BroadReason.MANUAL_USER_REQUEST:
        return f"{subject} was requested by the user."
    return f"{subject} runs for the reason {quote(str(reason))}."


def gate_lacks(gate: Stage, standing: Standing) -> str:
    name = quote(standing.need.name)
    return f"{name} is broad, and the {gate} gate lacks it. {explain(standing)}"


def no_gate_lacks(check: str, proof: Evidence | None) -> str:
    start = f"{quote(check)} is broad, and no gate lacks"
    if proof is None:
        return f"{start} a run of it on this machine."
    return f"{start} it. Receipt {proof.receipt.id} still holds: {describe_evidence(proof)}"


def within_budget(spent_ms: int, budget_ms: int) -> str:
    return f"It is no check of the policy, so it counts for no gate. {_used(spent_ms, budget_ms)}"


def budget_spent(spent_ms: int, budget_ms: int) -> str:
    return f"The budget for ad hoc commands is spent. {_used(spent_ms, budget_ms)}"


def _way_past(denial: Decision) -> str:
    command = (
        shlex.join(["truegreen", "run", denial.check, "--reason", "REASON"])
        if denial.check
        else "truegreen run --reason REASON -- COMMAND"
    )
    return (
        f"`truegreen run` runs what is lacking. If this must run too, use {quote(command)}"
        f" with one of: {', '.join(BroadReason)}."
    )


def _used(spent_ms: int, budget_ms: int) -> str:
    spent, budget = describe_duration(spent_ms), describe_duration(budget_ms)
    return f"Ad hoc commands took {spent} in the last 24 hours, and `ad-hoc-budget` is {budget}."
