"""What a plan amounts to. Nothing checked never reads as proven."""

from enum import StrEnum

from truegreen_core.planning.acceptance import Reason
from truegreen_core.planning.plan import Plan
from truegreen_core.planning.standing import CheckState
from truegreen_core.policy.policy import Policy


class GateVerdict(StrEnum):
    GREEN = "green"
    UNAFFECTED = "unaffected"  # the gate has checks, and the change affects none of them
    STALE = "stale"
    NOT_GREEN = "not_green"
    UNGATED = "ungated"  # the gate lists no check, or the policy says `tests: none`

    @property
    def is_met(self) -> bool:
        return self in (GateVerdict.GREEN, GateVerdict.UNAFFECTED)


def gate_verdict(plan: Plan, policy: Policy) -> GateVerdict:
    if not plan.is_met:
        is_only_stale = all(each.state is CheckState.STALE for each in plan.lacking)
        return GateVerdict.STALE if is_only_stale and not plan.uncovered else GateVerdict.NOT_GREEN
    standings = [check.worst for check in plan.checks]
    not_for_this_gate = (Reason.NOT_IN_GATE, Reason.OTHER_DEPLOYMENT)
    if policy.tests == "none" or all(each.reason in not_for_this_gate for each in standings):
        return GateVerdict.UNGATED
    is_proven = any(each.state is CheckState.PROVEN for each in standings)
    return GateVerdict.GREEN if is_proven else GateVerdict.UNAFFECTED
