"""The whole input of one verdict."""

from datetime import datetime

from pydantic import ConfigDict, Field

from truegreen_core.facts.evidence import Evidence, RefusedReceipt, Reuse
from truegreen_core.facts.runs import ExternalCheck, WorkflowRun
from truegreen_core.facts.subjects import Subject
from truegreen_core.model import Frozen, GitId


class Repository(Frozen):
    id: int
    full_name: str
    default_branch: str


class CommitFacts(Frozen):
    """A check run belongs to a commit, so one verdict covers every subject with this head.

    Stored facts must always load again: a new field needs a default.
    """

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    repository: Repository
    head_sha: GitId
    head_message: str = ""
    head_committed_at: datetime | None = None
    now: datetime
    start_grace_seconds: float
    subjects: tuple[Subject, ...]
    runs: tuple[WorkflowRun, ...] = ()  # every run ever seen on this commit
    external_checks: tuple[ExternalCheck, ...] = ()
    # Whether the policy requires a commit status, and the installation may not read any.
    statuses_forbidden: bool = Field(False, exclude_if=lambda is_forbidden: not is_forbidden)
    disabled_workflows: tuple[str, ...] = ()  # paths
    # All evidence for this head, and all with a digest that one of its checks or reuses has.
    evidence: tuple[Evidence, ...] = ()
    reuses: tuple[Reuse, ...] = ()
    refused_receipts: tuple[RefusedReceipt, ...] = ()
    # The content of each policy, workflow and action.yml, by blob id. One too large is absent.
    sources: dict[GitId, bytes] = {}
