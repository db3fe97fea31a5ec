"""The local verdict as an exit code, as JSON and as text."""

import os
from pathlib import Path

from truegreen_action import exit_codes
from truegreen_action.git.repository import Repository
from truegreen_action.planning.status import CheckStanding, Standing, State, local_standing
from truegreen_action.runner.receipt_text import receipt_name, receipt_text
from truegreen_action.runner.workspace import Workspace, read_policy
from truegreen_core.receipts.describe import UNGATED

_VERDICTS = {
    State.PROVEN: ("green", exit_codes.GREEN),
    State.NOT_REQUIRED: ("unaffected", exit_codes.GREEN),
    State.STALE: ("stale", exit_codes.STALE),
    State.UNGATED: ("ungated", exit_codes.NOT_GREEN),
    State.MISSING: ("not_green", exit_codes.NOT_GREEN),
    State.FAILED: ("not_green", exit_codes.NOT_GREEN),
}


def standing_here() -> tuple[Workspace, Standing]:
    repository = Repository.open(Path.cwd())
    workspace = Workspace(repository.root, repository, read_policy(repository.root))
    return workspace, local_standing(workspace, repository, os.environ)


def exit_code(standing: Standing) -> int:
    return _VERDICTS[standing.state][1]


def standing_json(standing: Standing) -> dict[str, object]:
    return {
        "verdict": _VERDICTS[standing.state][0],
        "commit": standing.snapshot.commit,
        "tree": standing.snapshot.tree,
        "checks": [
            {**vars(check), "receipt": check.receipt and check.receipt.model_dump(mode="json")}
            for check in standing.checks
        ],
    }


def standing_text(standing: Standing) -> str:
    verdict = _VERDICTS[standing.state][0].replace("_", " ")
    last = UNGATED if standing.state is State.UNGATED else verdict
    if standing.state is State.NOT_REQUIRED:
        last = "nothing is proven or needed: the change affects none of the gate's checks"
    return "\n".join([*map(_check_text, standing.checks), f"Verdict: {last}"])


def _check_text(check: CheckStanding) -> str:
    if check.state is State.NOT_REQUIRED:
        return f"{check.check}: not required. {check.reason}"
    if check.receipt and check.state is not State.STALE:
        label = "reuse" if check.state is State.PROVEN else "held"
        reason = f"\n  {label:<12} {check.reason}" if check.reason else ""
        return receipt_text(check.receipt) + reason
    name = receipt_name(check.receipt) if check.receipt else check.check or "tests"
    words = ["truegreen run"]
    if check.variant:
        words.append(f"--variant {check.variant}")
    # A plain run reuses what still holds, where a name would run it again or be denied.
    if check.check is None and check.receipt and check.receipt.command:
        words.append(f"--kind {check.receipt.kind} -- {check.receipt.command}")
    return f"{name}: {check.state}. {check.reason} Run `{' '.join(words)}`."
