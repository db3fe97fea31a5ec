"""Measures which tests a check has on the merge base. That is kept, and is never evidence."""

import hashlib
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from truegreen_action.git.repository import GitError, Repository
from truegreen_action.ledger.ledger import Ledger
from truegreen_action.ledger.names import keep_names, write_whole
from truegreen_action.runner.baseline import run_on_base
from truegreen_action.runner.preflight import PreflightError
from truegreen_action.runner.request import RunOptions, RunRequest
from truegreen_action.runner.workspace import Workspace
from truegreen_core.receipts.receipt import RunReceipt


def measured_base(repository: Repository, base: str, head: RunReceipt) -> RunReceipt | None:
    with suppress(OSError, ValidationError):
        return RunReceipt.model_validate_json(_path(repository, base, head).read_bytes())
    return None


def measure_base(
    workspace: Workspace, request: RunRequest, options: RunOptions, head: RunReceipt
) -> None:
    """What cannot be measured reads as not compared."""
    repository, base = workspace.repository, workspace.base
    if repository and base:
        with suppress(GitError, PreflightError, OSError):
            receipt = run_on_base(workspace, request, options, lend_packages=True)
            if not options.stop.is_set():
                kept = keep_names(Ledger.of(repository), receipt)
                write_whole(_path(repository, base, head), kept.model_dump_json())


def _path(repository: Repository, base: str, head: RunReceipt) -> Path:
    key = hashlib.sha256(repr((base, head.check, head.definition, head.variant)).encode())
    return Ledger.of(repository).folder / "bases" / f"{key.hexdigest()}.json"
