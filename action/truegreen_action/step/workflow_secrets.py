"""Hides the secrets that a workflow gives the step. The runner masks them only in the log."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from truegreen_action.git.repository import GitError
from truegreen_action.git.sparse import left_out
from truegreen_action.runner.masking import Masker
from truegreen_action.step.job import Job
from truegreen_core.documents.yaml import load_yaml
from truegreen_core.errors import InvalidFileError
from truegreen_core.receipts.bounds import MAX_COMMAND, fit
from truegreen_core.receipts.receipt import RunReceipt
from truegreen_core.workflows.expressions.templates import parse_template
from truegreen_core.workflows.paths import WORKFLOW_FOLDER


class WorkflowSecrets:
    """Reads every workflow of the checkout, since the job may belong to a called one."""

    def __init__(self, job: Job) -> None:
        entries = [each for data in _workflows(job) for each in _filled_from_secrets(data)]
        values = (job.variables.get(name, "") for holder, name, _ in entries if holder == "env")
        self._mask = Masker({f"SECRET_{n}": value for n, value in enumerate(values)}).mask
        given = job.variables.get("INPUT_RUN", "").strip()
        written = (text.strip() for *place, text in entries if place == ["with", "run"])
        self._written_command = next((text for text in written if _expands_to(text, given)), None)

    def hidden_in(self, receipt: RunReceipt) -> RunReceipt:
        hidden: dict[str, object] = {"output_tail": self._mask(receipt.output_tail)}
        if self._written_command and receipt.check is None:
            hidden["command"] = fit(self._written_command, MAX_COMMAND)
        if tests := receipt.tests:
            hidden["tests"] = tests.masked(self._mask)
        return receipt.model_copy(update=hidden)


def _workflows(job: Job) -> Iterator[object]:
    contents: list[bytes] = []
    for root in job.checkouts:
        with suppress(GitError):
            contents += left_out(root, WORKFLOW_FOLDER).values()
        for path in sorted((root / WORKFLOW_FOLDER).glob("*.y*ml")):
            with suppress(OSError):
                contents.append(path.read_bytes())
    for content in contents:
        with suppress(InvalidFileError):
            if b"secrets" in content:
                yield load_yaml(WORKFLOW_FOLDER, content).data


def _filled_from_secrets(data: Any, holder: str = "") -> Iterator[tuple[str, str, str]]:
    """Each such value, after the key of its mapping and its own."""
    if isinstance(data, list):
        for item in data:
            yield from _filled_from_secrets(item)
    for key, value in data.items() if isinstance(data, dict) else ():
        if isinstance(value, str) and "secrets" in parse_template(value).contexts:
            yield holder, key, value
        yield from _filled_from_secrets(value, key)


def _expands_to(written: str, given: str) -> bool:
    position = 0
    for index, piece in enumerate(parse_template(written).pieces):
        if isinstance(piece, str):
            found = given.find(piece, position)
            if found < 0 or (index == 0 and found > 0):
                return False
            position = found + len(piece)
    return bool(given)
