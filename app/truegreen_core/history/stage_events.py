"""What the release and deployment gates write in a repository's ledger."""

from typing import Literal

from truegreen_core.facts.stages import LateGate
from truegreen_core.history.chain import Event
from truegreen_core.model import GitId
from truegreen_core.verdict.verdict import State


class StageVerdictReached(Event):
    """Not a `verdict_reached`, which every reader takes for the merge gate's."""

    type: Literal["stage_verdict_reached"] = "stage_verdict_reached"
    gate: LateGate
    head_sha: GitId
    tag: str | None
    deployment: str | None
    state: State
    title: str
    codes: tuple[str, ...]
    rules_version: int
    verdict_digest: str
    facts_digest: str | None


class DeploymentDecided(Event):
    type: Literal["deployment_decided"] = "deployment_decided"
    head_sha: GitId
    environment: str
    run_id: int
    deployment_id: int | None
    decision: Literal["approved", "rejected"]
    comment: str
    verdict: int  # the sequence of its `stage_verdict_reached`
