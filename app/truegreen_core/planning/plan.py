"""The smallest set of checks that a stage needs for a change, and how each stands."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from truegreen_core.facts.decisions import Request
from truegreen_core.facts.evidence import CheckInputs, Evidence
from truegreen_core.planning.acceptance import Asker, Need, Reason
from truegreen_core.planning.requests import open_requests, requested_check
from truegreen_core.planning.standing import CheckState, Standing, assess
from truegreen_core.policy.policy import Policy
from truegreen_core.policy.stages import Stage

_ONLY_AFFECTED = (Stage.TASK, Stage.REVIEW, Stage.MERGE)
_TAKE_REQUESTS = (Stage.REVIEW, Stage.COMPLETION, Stage.MERGE)

Assessor = Callable[[Need, Sequence[Evidence], Asker], Standing]


@dataclass(frozen=True)
class PlannedCheck:
    name: str
    inputs: CheckInputs
    standings: tuple[Standing, ...]  # one for each variant
    requests: tuple[Request, ...] = ()

    @property
    def worst(self) -> Standing:
        return min(self.standings, key=lambda standing: list(CheckState).index(standing.state))


@dataclass(frozen=True)
class Plan:
    stage: Stage
    checks: tuple[PlannedCheck, ...]  # all of the policy's, in its order
    uncovered: tuple[Request, ...] = ()  # requested properties that no check proves

    @property
    def lacking(self) -> tuple[Standing, ...]:
        return tuple(each for check in self.checks for each in check.standings if not each.is_met)

    @property
    def is_met(self) -> bool:
        return not self.lacking and not self.uncovered


def plan_stage(
    policy: Policy,
    inputs: Mapping[str, CheckInputs],
    evidence: Iterable[Evidence],
    asker: Asker,
    requests: Iterable[Request] = (),
    assessor: Assessor = assess,
) -> Plan:
    """`assessor` lets a caller add what only it knows of a need, such as its environment."""
    asked: dict[str | None, list[Request]] = {}
    for request in open_requests(requests) if asker.stage in _TAKE_REQUESTS else ():
        asked.setdefault(requested_check(policy, request), []).append(request)
    by_check: dict[str | None, list[Evidence]] = {}
    for each in evidence:
        by_check.setdefault(each.receipt.check, []).append(each)
    gate = policy.gate(asker.stage)
    planned = []
    for name, check in policy.checks.items():
        known = inputs.get(name, CheckInputs())
        if name not in asked and (excuse := _why_not_required(name, gate, known, asker.stage)):
            standings = [Standing(Need(name, check, known.head), CheckState.NOT_REQUIRED, excuse)]
        else:
            needs = [Need(name, check, known.head, variant) for variant in check.variants or [None]]
            standings = [assessor(need, by_check.get(name, ()), asker) for need in needs]
        planned.append(PlannedCheck(name, known, tuple(standings), tuple(asked.get(name, ()))))
    return Plan(asker.stage, tuple(planned), tuple(asked.get(None, ())))


def needs_only_affected(stage: Stage) -> bool:
    return stage in _ONLY_AFFECTED


def redefined_checks(before: Policy, after: Policy) -> frozenset[str]:
    """Those that an edit adds, removes or redefines. It affects them even under `no-impact`."""
    old, new = (
        {(name, check.definition, frozenset(check.variants)) for name, check in each.checks.items()}
        for each in (before, after)
    )
    return frozenset(name for name, _, _ in old ^ new)


def _why_not_required(
    name: str, gate: Sequence[str], inputs: CheckInputs, stage: Stage
) -> Reason | None:
    if name not in gate:
        return Reason.NOT_IN_GATE
    return Reason.UNAFFECTED if needs_only_affected(stage) and not inputs.is_affected else None
