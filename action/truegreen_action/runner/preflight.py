"""Refuses a run whose requirements are missing, before any of its commands starts."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from truegreen_action.installed.other_checkouts import borrowed_code
from truegreen_action.runner.request import RunRequest
from truegreen_action.runner.started import whole_command
from truegreen_action.runner.workspace import Workspace
from truegreen_core.errors import InvalidFileError, TruegreenError
from truegreen_core.policy.policy import CheckKind
from truegreen_core.receipts.bounds import MAX_LISTED


class PreflightError(TruegreenError):
    def __init__(self, problems: list[str]) -> None:
        super().__init__("\n  ".join(["Nothing was run.", *problems]))
        self.problems = problems


def preflight(root: Path, requests: Iterable[RunRequest], variables: Mapping[str, str]) -> None:
    """Raises PreflightError with every problem of every request."""
    problems = [
        f"`{request.name or request.check.run}` {problem}"
        for request in requests
        for problem in _problems(root, request, variables)
    ]
    if problems:
        raise PreflightError(problems)


def refuse_drift(workspace: Workspace, requests: Iterable[RunRequest]) -> None:
    """A pass would be reused while a package that the check's own depends on changes."""
    scoped = [each.name for each in requests if each.name and each.check.inputs]
    if not (scoped and workspace.repository):
        return
    from truegreen_action.manifests.drift import find_drift  # most runs need no manifest

    with suppress(InvalidFileError):  # the package manager says more about a broken manifest
        if found := list(find_drift(workspace.repository, workspace.policy, scoped)):
            raise PreflightError([f"{each.cause} {each.fix}" for each in found])


def _problems(root: Path, request: RunRequest, variables: Mapping[str, str]) -> Iterator[str]:
    check = request.check
    if not (root / check.working_directory).is_dir():
        yield f"runs in `{check.working_directory}`, which is no folder. Create or correct it."
    for file in check.requires.files:
        if not (root / file).exists():
            yield f"requires the file `{file}`. Create it. Paths start at the root."
    for tool in check.requires.tools:
        program = str(root / tool) if "/" in tool else tool
        if not shutil.which(program, path=variables.get("PATH")):
            yield f"requires the tool `{tool}`. Install it, or put it on PATH."
    if max(map(len, (request.reports, check.toolchain, check.env))) > MAX_LISTED:
        yield f"lists over {MAX_LISTED} reports, toolchain commands or variables. List fewer."
    if any("\0" in command for command in (check.run, *check.toolchain)):
        yield "has a NUL character in a command. Remove it."
    else:
        command = whole_command(check, root, variables)
        installs = check.kind is not CheckKind.TEST or bool(check.depends_on)
        yield from borrowed_code(command, may_be_installed_first=installs)
