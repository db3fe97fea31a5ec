"""Finds the deployment that a job's post-deploy check ran on, from GitHub's API alone."""

from datetime import datetime

from truegreen_app.gather.receipts.source import EvidenceSource
from truegreen_app.github.releases import Deployment
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.facts.stages import deployment_name

DEPLOYMENT_EVENTS = ("deployment", "deployment_status")


def deployment_of(
    source: EvidenceSource, run: WorkflowRun, environment: str | None, ended: datetime
) -> str | None:
    """The latest for a job that `ended` then. None if there is none, or several environments."""
    candidates = _candidates(source, run, environment, ended)
    if len({each.environment.casefold() for each in candidates}) != 1:
        return None
    return deployment_name(candidates[-1].environment, candidates[-1].id)


def _candidates(
    source: EvidenceSource, run: WorkflowRun, environment: str | None, ended: datetime
) -> list[Deployment]:
    asked = source.asked_deployments(run.head_sha)
    was_started_by_one = run.event in DEPLOYMENT_EVENTS
    approved = {
        row.id
        for row in asked
        if row.decision == "approved"
        and row.decided_at
        and row.decided_at.replace(microsecond=0) <= ended
        and (was_started_by_one or row.run_id == run.id)
    }
    # Where the App's rule was not asked, only the token or the event ties the job to a deployment.
    is_tied = was_started_by_one or environment is not None
    guarded = {row.id for row in asked}
    return [
        each
        for each in source.client.releases.deployments_of(run.head_sha)
        if each.created_at <= (run.created_at if was_started_by_one else ended)
        and (each.id in approved or (is_tied and each.id not in guarded))
        and (environment is None or each.environment.casefold() == environment.casefold())
    ]
