"""How one check stands, given all the evidence there is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from truegreen_core.facts.evidence import Evidence, Trust
from truegreen_core.planning.acceptance import (
    Asker,
    Need,
    Reason,
    expiry,
    is_pass,
    may_serve,
    why_not_reusable,
    why_unaccepted,
)
from truegreen_core.policy.stages import Stage
from truegreen_core.receipts.outcome import Outcome


class CheckState(StrEnum):
    """From worst to best."""

    FAILED = "failed"
    STALE = "stale"
    MISSING = "missing"
    PROVEN = "proven"
    NOT_REQUIRED = "not_required"


@dataclass(frozen=True)
class Standing:
    need: Need
    state: CheckState
    reason: Reason
    evidence: Evidence | None = None  # what proves it, what failed, or what no longer counts

    @property
    def is_met(self) -> bool:
        return self.state in (CheckState.PROVEN, CheckState.NOT_REQUIRED)


def assess(need: Need, evidence: Iterable[Evidence], asker: Asker) -> Standing:
    """The subject's own receipts decide. Without one, an equal digest may stand in."""
    candidates = sorted(
        (each for each in evidence if _is_about(each, need) and may_serve(each, asker)),
        key=lambda each: (each.received_at, each.receipt.started_at, each.receipt.id),
    )
    accepted = [each for each in candidates if not why_unaccepted(each, need, asker)]
    standing = _by_own(need, accepted, asker)
    if standing is None or _yields_to_reuse(standing):
        reused = _by_digest(need, accepted, asker)
        standing = reused if standing is None or (reused and reused.is_met) else standing
    if standing is None:
        return _lacking(need, candidates, asker)
    if standing.is_met and not need.is_committed:
        # Green is a claim about a commit. Only the task gate judges a working tree.
        state = CheckState.PROVEN if asker.stage is Stage.TASK else CheckState.MISSING
        return replace(standing, state=state, reason=Reason.UNCOMMITTED)
    return standing


def _is_about(evidence: Evidence, need: Need) -> bool:
    receipt = evidence.receipt
    is_of_variant = need.variant in (None, receipt.variant)
    return receipt.check == need.name and is_of_variant and receipt.tree_before is not None


def _by_own(need: Need, accepted: Sequence[Evidence], asker: Asker) -> Standing | None:
    own = [each for each in accepted if asker.is_own(each)]
    # Where CI has a receipt, a local one neither replaces nor blocks it.
    own = [each for each in own if each.trust is not Trust.LOCAL] or own
    # GitHub numbers jobs as it creates them. An attempt's number orders only within its run.
    own.sort(key=lambda e: (e.producer.job_id, e.producer.attempt) if e.producer else (0, 0))
    last = {_source(each): _execution(each) for each in own}
    latest = [each for each in own if _execution(each) == last[_source(each)]]
    if failed := next((each for each in latest if not is_pass(each)), None):
        return Standing(need, CheckState.FAILED, Reason.NOT_GREEN, failed)
    fresh = [each for each in latest if not _has_expired(each, need, asker)]
    return Standing(need, CheckState.PROVEN, Reason.EXECUTED, fresh[-1]) if fresh else None


def _source(evidence: Evidence) -> tuple[str | None, ...]:
    """A later receipt from one source replaces an earlier one, but never another source's."""
    producer, variant = evidence.producer, evidence.receipt.variant
    if producer is None:
        return evidence.user, variant
    return producer.workflow, producer.event, producer.job_name, variant


def _execution(evidence: Evidence) -> tuple[int, int] | str:
    """All receipts of one attempt decide together, so a pass hides no failure beside it."""
    producer = evidence.producer
    return (producer.run_id, producer.attempt) if producer else evidence.receipt.id


def _yields_to_reuse(standing: Standing) -> bool:
    """An interrupted local run says nothing against a pass of the same inputs."""
    evidence = standing.evidence
    return (
        evidence is not None
        and evidence.trust is Trust.LOCAL
        and evidence.receipt.outcome in (Outcome.ERROR, Outcome.TREE_CHANGED)
    )


def _by_digest(need: Need, accepted: Sequence[Evidence], asker: Asker) -> Standing | None:
    if need.digest is None:
        return None
    same = [each for each in accepted if each.inputs_digest == need.digest]
    passes = [each for each in same if is_pass(each)]
    failures = [each for each in same if each.receipt.outcome is Outcome.FAIL]
    if passes and failures:
        return Standing(need, CheckState.MISSING, Reason.FLAKY, failures[-1])
    unproven = _of_legs_without_a_pass(same)
    if passes and unproven:
        return Standing(need, CheckState.FAILED, Reason.NOT_GREEN, unproven[-1])
    reusable = [each for each in passes if not why_not_reusable(each, need, asker)]
    if fresh := [each for each in reusable if not _has_expired(each, need, asker)]:
        best = max(reversed(fresh), key=lambda each: each.trust is not Trust.LOCAL)
        return Standing(need, CheckState.PROVEN, Reason.REUSED, best)
    if passes:
        nearest = (reusable or passes)[-1]
        reason = why_not_reusable(nearest, need, asker) or Reason.EXPIRED
        state = CheckState.MISSING if reason is Reason.OTHER_LEG else CheckState.STALE
        return Standing(need, state, reason, nearest)
    return Standing(need, CheckState.FAILED, Reason.NOT_GREEN, failures[-1]) if failures else None


def _of_legs_without_a_pass(same_inputs: Sequence[Evidence]) -> list[Evidence]:
    """A leg that timed out or ran no test is not covered by another leg's pass."""
    deciding = [each for each in same_inputs if each.trust is not Trust.LOCAL] or same_inputs
    passed = {_leg(each) for each in deciding if is_pass(each)}
    return [each for each in deciding if _leg(each) not in passed]


def _leg(evidence: Evidence) -> tuple[str, ...]:
    """The same on every event and commit."""
    producer, variant = evidence.producer, evidence.receipt.variant
    return (producer.workflow, producer.job_name, variant) if producer else (variant,)


def _lacking(need: Need, candidates: Sequence[Evidence], asker: Asker) -> Standing:
    """Names the pass that came nearest, and what keeps it from counting."""
    passes = [each for each in candidates if is_pass(each)]
    same_inputs = [e for e in passes if e.inputs_digest == need.digest or asker.is_own(e)]
    if not passes:
        return Standing(need, CheckState.MISSING, Reason.NEVER_RUN)
    nearest = (same_inputs or passes)[-1]
    reason = why_unaccepted(nearest, need, asker)
    if same_inputs and reason is None:
        reason = Reason.EXPIRED if _has_expired(nearest, need, asker) else None
    if reason in (Reason.UNTRUSTED, Reason.OTHER_WORKFLOW, Reason.OTHER_DEPLOYMENT):
        return Standing(need, CheckState.MISSING, reason, nearest)
    return Standing(need, CheckState.STALE, reason or Reason.INPUTS, nearest)


def _has_expired(evidence: Evidence, need: Need, asker: Asker) -> bool:
    ends = expiry(evidence, need.check)
    return ends is not None and asker.now >= ends
