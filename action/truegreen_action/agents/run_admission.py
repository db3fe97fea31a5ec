"""Puts a run's requests before admission."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from truegreen_action.agents.matching import catalogue_of, matching_checks
from truegreen_action.ledger.work import WorkLabels
from truegreen_action.runner.request import RunRequest
from truegreen_action.runner.workspace import Workspace
from truegreen_core.planning.admission.decision import Answer, Decision
from truegreen_core.policy.policy import Policy
from truegreen_core.policy.stages import Stage

if TYPE_CHECKING:
    from truegreen_action.planning.planner import Planner


def admit_requests(
    workspace: Workspace,
    requests: Sequence[RunRequest],
    work: WorkLabels,
    *,
    variant: str,
    base_ref: str | None,
    stage: Stage | None,
    planner: "Planner | None",
) -> tuple[list[RunRequest], list[Decision]]:
    """The requests, each with the reason that it was admitted for, and all the decisions."""
    # With no checkout there is no ledger to ask, and with no policy nothing to run instead.
    if workspace.repository is None or workspace.policy == Policy():
        return list(requests), []
    from truegreen_action.planning.admission import Admission

    admission = Admission(workspace, "run", work, variant, base_ref, stage, planner)
    admitted, decisions = [], []
    for request in requests:
        names = [request.name] if request.name else _broad_checks_in(workspace, request)
        own = [admission.of_check(name) for name in names]
        if request.name is None and all(each.answer is not Answer.DENY for each in own):
            own.append(admission.of_ad_hoc(request.check.run))
        admitted.append(replace(request, reason=own[0].reason))
        decisions += own
    return admitted, decisions


def _broad_checks_in(workspace: Workspace, request: RunRequest) -> list[str]:
    """Spelling out a broad check's command is no way around its admission."""
    policy, root = workspace.policy, workspace.root
    folder = root / request.check.working_directory
    names = matching_checks(catalogue_of(policy), request.check.run, root, folder)
    return [name for name in names if policy.checks[name].cost == "broad"]
