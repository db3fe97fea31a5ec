"""What agents and other tools say about their work. None of it is evidence.

No shape here has a field for a check's result: only a receipt says that something passed.
"""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from truegreen_core.history.chain import Event
from truegreen_core.model import Frozen, GitId
from truegreen_core.receipts.bounds import Amount, Name, PathText

MAX_PROSE = 2_000
CUT_MARKER = "… [truncated]"
MAX_QUESTION = 200_000
MAX_ITEMS = 1_000
PROSE_FIELDS = ("intent", "summary", "reason")

_WITHOUT_NUL = r"^[^\x00]*$"
Prose = Annotated[
    str, StringConstraints(max_length=MAX_PROSE + len(CUT_MARKER), pattern=_WITHOUT_NUL)
]
Question = Annotated[
    str, StringConstraints(min_length=1, max_length=MAX_QUESTION, pattern=_WITHOUT_NUL)
]
Key = Annotated[Name, StringConstraints(min_length=1)]
Names = Annotated[tuple[Key, ...], Field(max_length=MAX_ITEMS)]


def cut(text: str) -> str:
    return text if len(text) <= MAX_PROSE else text[:MAX_PROSE] + CUT_MARKER


class Usage(Frozen):
    """What one model consumed. None means that nobody reported the figure, and is not zero."""

    model: Key
    provider: Name | None = None
    agent: Name | None = None
    input_tokens: Amount | None = None
    output_tokens: Amount | None = None
    cache_read_tokens: Amount | None = None
    cache_write_tokens: Amount | None = None
    # Only as the provider reported it. It is never worked out from tokens.
    cost_usd: Annotated[float, Field(ge=0, lt=10**9, strict=True)] | None = None


Usages = Annotated[tuple[Usage, ...], Field(max_length=MAX_ITEMS)]


class WorkEvent(Event):
    session_id: Name | None = None


class Wave(Frozen):
    """Waves are numbered from 1, in the order listed."""

    task_refs: Names


class PlanEvent(WorkEvent):
    plan_name: Key
    waves: Annotated[tuple[Wave, ...], Field(max_length=MAX_ITEMS)] = ()
    intent: Prose = ""


class PlanProposed(PlanEvent):
    type: Literal["plan_proposed"] = "plan_proposed"


class PlanRun(PlanEvent):
    type: Literal["plan_run"] = "plan_run"
    trigger: Literal["cli", "mcp", "queue"]
    queue: Name | None = None
    job_id: Name | None = None
    mode: Name | None = None


class TaskEvent(WorkEvent):
    task_ref: Key
    plan_name: Key | None = None
    plan_wave: Amount | None = None


class TaskClassified(TaskEvent):
    type: Literal["task_classified"] = "task_classified"
    classification: Key
    title: Name | None = None
    intent: Prose = ""


class Dispatch(TaskEvent):
    type: Literal["dispatch"] = "dispatch"
    agent: Name | None = None
    model: Name | None = None
    branch: Name | None = None
    intent: Prose = ""


class Validate(TaskEvent):
    """A step of validation took place. How it ended is for the receipts to say."""

    type: Literal["validate"] = "validate"
    phase: Name | None = None
    validators: Names = ()
    summary: Prose = ""
    usage: Usages = ()


class TaskComplete(TaskEvent):
    """The agent stopped working on the task. That says nothing about its checks."""

    type: Literal["task_complete"] = "task_complete"
    branch: Name | None = None
    commit: GitId | None = None
    summary: Prose = ""
    usage: Usages = ()


class Halt(TaskEvent):
    type: Literal["halt"] = "halt"
    reason: Prose = ""
    usage: Usages = ()


class DisagreementEscalated(TaskEvent):
    type: Literal["disagreement_escalated"] = "disagreement_escalated"
    phase: Key
    policy: Key
    summary: Prose = ""


class ReconEvent(WorkEvent):
    recon_id: Key  # pairs an investigation's start with its end


class ReconStarted(ReconEvent):
    type: Literal["recon_started"] = "recon_started"
    question: Question
    paths: Annotated[tuple[PathText, ...], Field(max_length=MAX_ITEMS)] = ()
    agents: Names = ()
    models: Names = ()


class ReconCompleted(ReconEvent):
    type: Literal["recon_completed"] = "recon_completed"
    status: Literal["completed", "partial", "failed", "cancelled"]
    agents_succeeded: Amount | None = None
    agents_failed: Amount | None = None
    duration_ms: Amount | None = None
    summary: Prose = ""
    usage: Usages = ()
