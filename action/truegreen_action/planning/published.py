"""Holds a local verdict against the App's, so that no gate is greener here than it is there."""

from truegreen_action.planning.planner import Planner
from truegreen_core.policy.stages import Stage
from truegreen_core.receipts.describe import short
from truegreen_core.verdict.findings import quote


def objection(planner: Planner, stage: Stage) -> str:
    """Why the gate is not met, whatever the checks' standing here. Empty if nothing is known."""
    available = planner.available
    if available.app_fault:
        return (
            f"The App's evidence and requests could not be read. {available.app_fault} "
            "`--offline`, or TRUEGREEN_OFFLINE=1, judges by this clone alone."
        )
    if stage is not Stage.MERGE or available.bundle is None:
        return ""
    pulls = [pull for pull in available.bundle.pulls if pull.is_open]
    if not pulls:
        return "The App knows no open pull request for this. Push and open one, or give `--pull`."
    for pull in pulls:
        if pull.head_sha != planner.snapshot.commit:
            return f"The head of #{pull.number} is {short(pull.head_sha)}. Push, or pull."
        if planner.snapshot.is_dirty:
            return f"The check on #{pull.number} does not cover uncommitted changes."
        if not pull.is_proven:
            says = f"says {quote(pull.title)}" if pull.title else "is not published yet"
            return f"The check on #{pull.number} {says}. {pull.url}".strip()
    return ""


def is_published_as_proven(planner: Planner, stage: Stage) -> bool:
    return stage is Stage.MERGE and bool(planner.available.bundle) and not objection(planner, stage)
