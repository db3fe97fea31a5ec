"""An answer of admission, as it is shown and recorded."""

from enum import StrEnum

from truegreen_core.model import Frozen
from truegreen_core.policy.stages import Stage


class Answer(StrEnum):
    ADMIT = "admit"
    DENY = "deny"
    AD_HOC = "ad_hoc"  # it may run, and counts for no gate


class BroadReason(StrEnum):
    """What admits a run that would otherwise be denied."""

    SHARED_CONTRACT_CHANGE = "shared-contract-change"
    WIDE_DEPENDENCY_IMPACT = "wide-dependency-impact"
    TARGETED_FAILURE = "targeted-failure"
    REVIEW_DISCOVERED_RISK = "review-discovered-risk"
    COMPLETION_GATE = "completion-gate"
    RELEASE_QUALIFICATION = "release-qualification"
    ENVIRONMENT_CHANGE = "environment-change"
    MANUAL_USER_REQUEST = "manual-user-request"


class Ground(StrEnum):
    """The rule that decided."""

    TARGETED = "targeted"
    GATE_LACKS = "gate-lacks"
    REASON_GIVEN = "reason-given"
    NO_GATE_LACKS = "no-gate-lacks"
    WITHIN_BUDGET = "within-budget"
    BUDGET_SPENT = "budget-spent"


class Decision(Frozen):
    answer: Answer
    ground: Ground
    why: str  # why verification broadened or stopped, in words
    check: str | None = None  # None for an ad hoc command
    reason: str | None = None  # what the run's receipt carries
    gate: Stage | None = None  # the gate that lacks the check
    evidence: str | None = None  # the id of the receipt that already proves it
    requested_by_user: bool = False
    advisory: bool = False  # `admission: enforce` would have denied it
