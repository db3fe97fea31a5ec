"""What planning, requests and admission write in the local ledger."""

from typing import Literal

from truegreen_core.facts.decisions import Request
from truegreen_core.history.chain import Event
from truegreen_core.model import Frozen, GitId
from truegreen_core.planning.acceptance import Reason
from truegreen_core.planning.admission.decision import Decision
from truegreen_core.planning.standing import CheckState
from truegreen_core.policy.stages import Stage
from truegreen_core.receipts.bounds import Amount, CommandText, Name, Note


class AdmissionDecided(Event):
    type: Literal["admission_decided"] = "admission_decided"
    decision: Decision
    command: CommandText  # with secrets masked
    via: Literal["run", "admit", "hook"]
    commit: GitId | None = None
    task_ref: Name | None = None
    session_id: Name | None = None


class StoppedUnproven(Event):
    """The stop hook let an agent go, though the task gate was unmet."""

    type: Literal["stopped_unproven"] = "stopped_unproven"
    unmet: Note
    commit: GitId | None = None
    branch: Name | None = None
    session_id: Name | None = None


class PlanLine(Frozen):
    check: Name
    variant: Name | None = None
    state: CheckState
    reason: Reason
    evidence: str | None = None  # a receipt's id: for a reuse, the original
    saved_ms: Amount = 0
    unclaimed: str | None = None  # the file that required it as `impact-confidence-low`


class VerificationPlanned(Event):
    """How each check stood when a plain `run` began: why it ran, was reused or was left out."""

    type: Literal["verification_planned"] = "verification_planned"
    stage: Stage
    commit: GitId | None
    tree: GitId
    base_ref: str | None = None  # as given to `--base`
    checks: tuple[PlanLine, ...]


class VerificationRequested(Event):
    """A reviewer's added requirement, or its withdrawal."""

    type: Literal["verification_requested"] = "verification_requested"
    request: Request
    branch: str | None = None  # None on a detached HEAD
