"""What the merge gate writes in a repository's ledger."""

from typing import Literal

from truegreen_core.history.chain import Event
from truegreen_core.model import Frozen, GitId
from truegreen_core.verdict.verdict import State


class VerdictReached(Event):
    type: Literal["verdict_reached"] = "verdict_reached"
    head_sha: GitId
    pull_requests: tuple[int, ...]
    merge_groups: tuple[str, ...]
    state: State
    title: str
    codes: tuple[str, ...]
    rules_version: int
    # SHA-256 of the stored verdict and of its stored facts, so that the chain covers both.
    verdict_digest: str
    facts_digest: str | None  # None when the facts could not be gathered


class ImportedRun(Frozen):
    id: int
    attempt: int
    path: str
    event: str
    conclusion: str | None
    jobs: int
    digest: str  # SHA-256 of the run with its job receipts, as stored


class RunsImported(Event):
    type: Literal["runs_imported"] = "runs_imported"
    head_sha: GitId
    runs: tuple[ImportedRun, ...]


class PersonActed(Event):
    """`permission` is what GitHub reported then. The verdict says whether the act counted."""

    head_sha: GitId
    pull_request: int | None
    user: str
    permission: str
    via: str


class DefinitionsApproved(PersonActed):
    type: Literal["definitions_approved"] = "definitions_approved"
    files: dict[str, GitId]


class OverrideRequested(PersonActed):
    type: Literal["override_requested"] = "override_requested"
    reason: str


class RerunRequested(PersonActed):
    type: Literal["rerun_requested"] = "rerun_requested"
    runs: tuple[int, ...]


class ChecksStarted(PersonActed):
    type: Literal["checks_started"] = "checks_started"
    check: str | None  # None for all that lacked evidence
    runs: tuple[int, ...]
    workflows: tuple[str, ...]  # those that were dispatched


class RequirementChanged(PersonActed):
    type: Literal["requirement_changed"] = "requirement_changed"
    target: str
    reason: str
    withdrawn: bool


class CommandRefused(PersonActed):
    type: Literal["command_refused"] = "command_refused"
    command: str
    cause: str
