"""The whole input of one verdict on a commit that is released or deployed."""

from datetime import datetime
from enum import StrEnum

from pydantic import ConfigDict

from truegreen_core.facts.definitions import Definitions
from truegreen_core.facts.evidence import Evidence, RefusedReceipt, Reuse
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.model import Frozen, GitId


class LateGate(StrEnum):
    RELEASE = "release"
    DEPLOYMENT = "deployment"
    POST_DEPLOY = "post-deploy"


class Lineage(Frozen):
    """Where a commit stands to the default branch."""

    branch: str
    tip: Definitions
    # Their last common commit, which is the commit itself if it lies on the branch.
    merge_base: Definitions | None
    commit: Definitions
    # The merge base was never the branch's tip, so no merge gate has seen its policy. It is looked
    # up only where that policy differs from the tip's.
    is_unreviewed: bool = False


class StageFacts(Frozen):
    """Stored facts must always load again: a new field needs a default."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    gate: LateGate
    head_sha: GitId
    lineage: Lineage
    now: datetime
    asked_at: datetime  # the latest tag or request, from which the grace period runs
    start_grace_seconds: float
    tag: str | None = None  # the newest that still names the commit
    deployment: str | None = None  # as in `Evidence`
    runs: tuple[WorkflowRun, ...] = ()
    same_inputs: dict[GitId, tuple[str, ...]] = {}  # other commits, and the checks that they share
    other_runs: tuple[WorkflowRun, ...] = ()  # on those commits
    was_proven: bool = False  # this gate has proven the commit before
    waiters: tuple[int, ...] = ()  # the check runs of the jobs that have asked for this verdict
    digests: dict[str, str | None] = {}
    evidence: tuple[Evidence, ...] = ()
    reuses: tuple[Reuse, ...] = ()
    refused_receipts: tuple[RefusedReceipt, ...] = ()
    sources: dict[GitId, bytes] = {}


def deployment_name(environment: str, deployment_id: int) -> str:
    return f"{environment}/{deployment_id}"
