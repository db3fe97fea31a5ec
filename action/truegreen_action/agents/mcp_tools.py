"""The MCP tools, as a table. None has a field for a result: only a run makes a receipt."""

import json
import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, StringConstraints

from truegreen_action.git.repository import Repository
from truegreen_action.ledger.ledger import Ledger
from truegreen_action.remote.presence import Presence
from truegreen_action.remote.record import record_work
from truegreen_action.runner.masking import Masker
from truegreen_action.runner.process import STDOUT, run_process
from truegreen_action.runner.tail import Tail
from truegreen_core.errors import TruegreenError
from truegreen_core.history.catalogue import RECORDABLE
from truegreen_core.model import Frozen
from truegreen_core.planning.admission.decision import BroadReason
from truegreen_core.receipts.bounds import Name, Note

# `-P` keeps a package in the checkout from standing in for this one.
_TRUEGREEN = (sys.executable, "-P", "-m", "truegreen_action.cli")

StageName = Literal["task", "review", "completion", "merge", "release", "deployment"]
# A name that began with a dash would be read as an option.
CheckName = Annotated[str, StringConstraints(pattern=r"^[\w.:/][\w.:/-]*$", max_length=100)]
Result = dict[str, Any]


@dataclass(frozen=True)
class Call:
    folder: Path
    presence: Presence
    stop: Event  # set when the client cancels the call, or goes away


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: dict[str, Any]
    perform: Callable[[Mapping[str, Any], Call], Result]  # on a thread of its own
    is_read_only: bool = False


class _Arguments(Frozen):
    """Each field is the option of that name, except the one that `operand` names."""

    operand: ClassVar[str] = ""
    base: Name | None = Field(None, description="The trunk to compare with, if not the default.")

    def words(self) -> list[str]:
        given = self.model_dump(mode="json", exclude_defaults=True)
        operands = given.pop(self.operand, [])
        options = [
            f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
            for name, value in given.items()
        ]
        return [*options, *(["--", operands] if isinstance(operands, str) else operands)]


class _PlanningArguments(_Arguments):
    offline: bool = Field(False, description="Leave the App's evidence and requests out.")
    pull: int | None = Field(None, description="The pull request, if not this branch's.")


class PlanArguments(_PlanningArguments):
    stage: StageName = "task"


class GateArguments(_PlanningArguments):
    operand = "stage"
    stage: StageName


class ExplainArguments(_PlanningArguments):
    operand = "check"
    check: CheckName
    stage: StageName | None = None


class EvidenceArguments(_PlanningArguments):
    operand = "checks"
    checks: tuple[CheckName, ...] = Field((), description="Default: all.")
    stage: StageName = "completion"


class RunArguments(_Arguments):
    operand = "checks"
    checks: tuple[CheckName, ...] = Field((), description="Default: what the stage lacks.")
    stage: StageName = "task"
    reason: Name | None = Field(
        None, description=f"For a broad check that no gate lacks: {', '.join(BroadReason)}."
    )
    base_tests: bool = Field(False, description="Also run the base's tests on the new code.")
    full_output: bool = Field(False, description="Leave the events of `go test -json` in the log.")
    variant: Name | None = None
    task_ref: Name | None = None
    session_id: Name | None = None
    plan_name: Name | None = None
    plan_wave: int | None = None


class RequestArguments(_PlanningArguments):
    operand = "target"
    target: Name = Field(description="A check's name, or a property for some check to prove.")
    reason: Note = Field("", description="The risk that you see. Needed except to withdraw.")
    withdraw: bool = False


def _command(
    name: str, shape: type[_Arguments], description: str, *, is_read_only: bool = False
) -> Tool:
    """A tool that is the command of that name, in a process whose output is not the server's."""

    def perform(arguments: Mapping[str, Any], call: Call) -> Result:
        return _run_command([name, "--json", *shape.model_validate(arguments).words()], call)

    return Tool(name, description, shape.model_json_schema(), perform, is_read_only)


def _run_command(words: list[str], call: Call) -> Result:
    answer, log = bytearray(), Tail()

    def output(chunk: bytes, stream: int) -> None:
        if stream == STDOUT:
            answer.extend(chunk)
        else:
            log.feed(chunk, stream)

    ended = run_process(
        [*_TRUEGREEN, *words],
        folder=call.folder,
        environment=os.environ,
        output=output,
        timeout=None,  # each check has its own
        stop=call.stop,
    )
    said = log.text(Masker(os.environ))
    try:
        return {**json.loads(answer), "exit_code": ended.returncode, "log": said}
    except ValueError:
        raise TruegreenError(
            f"`truegreen {words[0]}` exited with {ended.returncode} and gave no answer. {said}"
        ) from None


def _record(arguments: Mapping[str, Any], call: Call) -> Result:
    defaults = {"trigger": "mcp"} if arguments.get("type") == "plan_run" else {}
    ledger = Ledger.of(Repository.open(call.folder))
    entry = record_work(ledger, {**defaults, **arguments}, call.presence)
    return {"entry": entry.model_dump(mode="json")}


def _record_schema() -> dict[str, Any]:
    """One flat object, since many clients refuse a tool whose schema is a union."""
    schemas = [shape.model_json_schema() for shape in RECORDABLE.values()]
    fields = {name: each for schema in schemas for name, each in schema["properties"].items()}
    listed = (
        f"{name}: {', '.join(field for field in shape.model_fields if field != 'type')}."
        for name, shape in RECORDABLE.items()
    )
    kinds = {"type": "string", "enum": list(RECORDABLE), "description": " ".join(listed)}
    return {
        "type": "object",
        "properties": {**fields, "type": kinds},
        "required": ["type"],
        "additionalProperties": False,
        "$defs": {name: each for s in schemas for name, each in s.get("$defs", {}).items()},
    }


TOOLS = (
    _command(
        "plan",
        PlanArguments,
        "Show which checks a stage needs for the current change, which are already proven, and "
        "what an edit invalidated. Call it before running any test.",
        is_read_only=True,
    ),
    _command(
        "run",
        RunArguments,
        "Run what the stage still lacks, or the named checks, and record a receipt for each. "
        "A broad check that no gate lacks is denied unless it has a reason.",
    ),
    _command(
        "request",
        RequestArguments,
        "As a reviewer, require a check or a property until it is proven, or withdraw that.",
    ),
    _command(
        "explain",
        ExplainArguments,
        "Say why a check is required, which properties it proves and how it stands at each gate.",
        is_read_only=True,
    ),
    _command(
        "evidence",
        EvidenceArguments,
        "Show the receipt that proves each check, or that failed or went stale.",
        is_read_only=True,
    ),
    _command(
        "gate",
        GateArguments,
        "Judge a stage's gate. `exit_code` is 0 if it is met, 11 if it is only stale, else 10.",
        is_read_only=True,
    ),
    Tool(
        "record",
        "Record a plan, a task's progress or an investigation. None of it counts as evidence.",
        _record_schema(),
        _record,
    ),
)
