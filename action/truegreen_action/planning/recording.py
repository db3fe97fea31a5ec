"""Writes down the plan that a run followed, so that a reuse is on record as a run would be."""

from truegreen_action.ledger.ledger import Ledger
from truegreen_action.planning.planner import Planner
from truegreen_core.history.admission_events import PlanLine, VerificationPlanned
from truegreen_core.planning.plan import Plan, PlannedCheck
from truegreen_core.planning.standing import CheckState, Standing
from truegreen_core.receipts.bounds import MAX_PATH, fit, fit_name


def record_plan(planner: Planner, plan: Plan) -> None:
    event = VerificationPlanned(
        stage=plan.stage,
        commit=planner.snapshot.commit,
        tree=planner.snapshot.tree,
        base_ref=planner.base_ref and fit(planner.base_ref, MAX_PATH),
        checks=tuple(_line(check, each) for check in plan.checks for each in check.standings),
    )
    Ledger.of(planner.repository).append(event)


def _line(check: PlannedCheck, standing: Standing) -> PlanLine:
    receipt = standing.evidence.receipt if standing.evidence else None
    return PlanLine(
        check=check.name,
        variant=standing.need.variant and fit_name(standing.need.variant),
        state=standing.state,
        reason=standing.reason,
        evidence=receipt.id if receipt else None,
        saved_ms=receipt.duration_ms if receipt and standing.state is CheckState.PROVEN else 0,
        unclaimed=check.inputs.unclaimed and fit(check.inputs.unclaimed, MAX_PATH),
    )
