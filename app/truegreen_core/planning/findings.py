"""A plan as the findings of a verdict."""

from collections.abc import Callable, Iterator, Mapping

from truegreen_core.planning import words
from truegreen_core.planning.acceptance import Reason
from truegreen_core.planning.plan import Plan, PlannedCheck
from truegreen_core.planning.standing import CheckState, Standing
from truegreen_core.verdict.findings import Finding, Start

Starter = Callable[[Standing], Start | None]


def plan_findings(
    plan: Plan,
    invalidated_by: Mapping[str, str],
    *,
    may_still_arrive: bool,
    starter: Starter = lambda _: None,
) -> Iterator[Finding]:
    """While runs are under way, a check that lacks evidence waits instead of blocking."""
    for check in plan.checks:
        yield from _of_check(check, invalidated_by, may_still_arrive, starter)
    yield from map(words.uncovered, plan.uncovered)


def _of_check(
    check: PlannedCheck, invalidated_by: Mapping[str, str], may_still_arrive: bool, starter: Starter
) -> Iterator[Finding]:
    for standing in check.standings:
        file = invalidated_by.get(standing.evidence.receipt.id) if standing.evidence else None
        if standing.state is CheckState.NOT_REQUIRED:
            if standing.reason is Reason.UNAFFECTED:
                yield words.unaffected(standing)
        elif standing.state is CheckState.PROVEN:
            yield words.proven(standing)
        else:
            if standing.state is CheckState.STALE:
                yield words.stale(standing, file)
            if may_still_arrive:
                yield words.awaited(standing)
            else:
                yield words.lacking(standing, file, starter(standing))
    yield from (words.requested(check.name, request) for request in check.requests)
    if check.inputs.unclaimed and check.worst.state is not CheckState.NOT_REQUIRED:
        yield words.impact_confidence_low(check.name, check.inputs.unclaimed)
