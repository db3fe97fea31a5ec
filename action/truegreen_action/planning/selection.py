"""Which of a plan's open checks a run on this machine could prove."""

import shlex
from dataclasses import dataclass

from truegreen_core.facts.evidence import Trust
from truegreen_core.planning.acceptance import Reason, accepts
from truegreen_core.planning.plan import Plan
from truegreen_core.planning.standing import Standing
from truegreen_core.policy.policy import Check
from truegreen_core.policy.stages import Stage
from truegreen_core.receipts.outcome import Outcome
from truegreen_core.verdict.findings import quote


@dataclass(frozen=True)
class Selection:
    checks: tuple[str, ...]
    is_enough: bool  # passing them leaves nothing open, apart from other variants


def select(plan: Plan, variant: str, confinement: str) -> Selection:
    # With `--variant`, the other variants are other runs' work.
    wanted = [each for each in plan.lacking if not variant or each.need.variant in (None, variant)]
    runnable = [
        each.need.name
        for each in wanted
        if not obstacle(each, plan.stage)
        and each.need.variant in (None, variant)
        and confinement in (each.need.check.confinement or [confinement])
    ]
    is_any_variant = {
        check.name
        for check in plan.checks
        if variant in (check.worst.need.check.variants or [variant])
    }
    is_enough = (
        len(runnable) == len(wanted)
        and not plan.uncovered
        and not any(awaits_commit(each) for check in plan.checks for each in check.standings)
        and all(each.need.name in is_any_variant for each in plan.lacking)
    )
    return Selection(tuple(runnable), is_enough)


def awaits_commit(standing: Standing) -> bool:
    """Its pass meets the task gate, but was not green when it ran and is not green now."""
    evidence = standing.evidence if standing.reason is Reason.EXECUTED else None
    return standing.reason is Reason.UNCOMMITTED or bool(evidence and evidence.receipt.is_dirty)


def can_serve(check: Check, stage: Stage) -> bool:
    """Whether a receipt from this machine could count at that gate."""
    return accepts(check, stage, Trust.LOCAL) and not check.post_deploy


def obstacle(standing: Standing, stage: Stage) -> str:
    """What to do instead, if running the check here would not help."""
    if standing.need.check.post_deploy:
        return "It counts only when the Action runs it on a deployment."
    if not can_serve(standing.need.check, stage):
        return f"Push, and let CI run it: the {stage} gate needs `local` under its `accept`."
    return "Commit the changes." if standing.reason is Reason.UNCOMMITTED else ""


def next_step(standing: Standing, stage: Stage) -> str:
    need = standing.need
    variant = ["--variant", need.variant] if need.variant else []
    command = quote(shlex.join(["truegreen", "run", need.name, *variant]))
    places = " or ".join(map(quote, need.check.confinement))
    evidence = standing.evidence if standing.reason is Reason.NOT_GREEN else None
    has_failed = evidence is not None and evidence.receipt.outcome is Outcome.FAIL
    step = f"{'Fix the failure, then run' if has_failed else 'Run'} {command}"
    return obstacle(standing, stage) or f"{step}{places and f' in the confinement {places}'}."
