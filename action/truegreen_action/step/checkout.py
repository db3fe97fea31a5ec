"""The workspace of a step: the job's checkout if it has one, with its policy and its base."""

import json
import os
import shutil
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from truegreen_action.git.repository import Repository
from truegreen_action.runner.extends import ParentReader
from truegreen_action.runner.reports import is_outside
from truegreen_action.runner.request import RunRequest
from truegreen_action.runner.workspace import Workspace, open_workspace, read_policy
from truegreen_action.step.inputs import Inputs, InvalidInputError
from truegreen_action.step.job import Job
from truegreen_core.verdict.findings import quote

_REPORTS_FILE = "reports.jsonl"


def working_folder(job: Job, inputs: Inputs) -> Path:
    folder = (job.workspace / inputs.working_directory).resolve()
    if not folder.is_dir():
        raise InvalidInputError(
            f"The input `working-directory` is {quote(inputs.working_directory)}, which is no "
            "folder. Correct it, or check out the repository first."
        )
    return folder


def workspace_of(job: Job, folder: Path, parents: ParentReader) -> Workspace:
    # In a container without git, actions/checkout unpacks an archive.
    if not shutil.which("git") and not any(
        (p / ".git").exists() for p in (folder, *folder.parents)
    ):
        return Workspace(folder, None, read_policy(folder, parents))
    repository = Repository.find(folder)
    workspace = open_workspace(folder, _base(job, repository) if repository else None, parents)
    if repository and _is_push_to_trunk(job):
        # The trunk's tip is this very commit, from which every finding would look inherited.
        workspace = replace(workspace, base=repository.commit(str(job.event("before"))))
    # On a runner that is used again, actions/checkout keeps `.git` and removes what was built.
    builds = job.private_folder / "builds"
    return replace(
        workspace,
        rewritten=workspace.policy.rewritten,
        scratch=_earlier_reports(job, workspace.root),
        builds_folder=builds,
    )


def remember_reports(job: Job, root: Path, requests: Iterable[RunRequest]) -> None:
    """So that this step's reports do not make the tree dirty for the job's later steps."""
    with (job.private_folder / _REPORTS_FILE).open("a") as file:
        for request in requests:
            inside = (pattern for pattern in request.reports if not is_outside(pattern))
            file.writelines(json.dumps([str(root), pattern]) + "\n" for pattern in inside)


def _earlier_reports(job: Job, root: Path) -> tuple[str, ...]:
    path = job.private_folder / _REPORTS_FILE
    entries = map(json.loads, path.read_text().splitlines() if path.exists() else ())
    return tuple(pattern for checkout, pattern in entries if checkout == str(root))


def _base(job: Job, repository: Repository) -> str | None:
    """The first of the event's possible bases that was fetched. None means the usual trunk."""
    candidates = [job.event("merge_group", "base_sha")]
    if branch := job.variables.get("GITHUB_BASE_REF"):
        is_test_merge = repository.commit("HEAD^2") == job.event("pull_request", "head", "sha")
        candidates += ["HEAD^1" if is_test_merge else None, f"refs/remotes/origin/{branch}"]
    return next((c for c in candidates if isinstance(c, str) and repository.commit(c)), None)


def _is_push_to_trunk(job: Job) -> bool:
    trunk = f"refs/heads/{job.event('repository', 'default_branch')}"
    return bool(job.event("before")) and job.variables.get("GITHUB_REF") == trunk


def trust_any_owner(job: Job) -> None:
    """In a job container the checkout belongs to another user, and git would refuse to read it.

    This reaches only the step's own git: the commands get the variables as the job set them.
    Before 2.38, git takes `safe.directory` only from a file, so one stands in for the user's.
    """
    variables, home = job.variables, job.private_folder / f"settings-{os.urandom(8).hex()}"
    own = Path(variables.get("XDG_CONFIG_HOME") or Path(variables.get("HOME", ""), ".config"))
    chosen = variables.get("GIT_CONFIG_GLOBAL")
    settings = [
        ("core", "excludesFile", own / "git/ignore"),
        ("core", "attributesFile", own / "git/attributes"),
        ("include", "path", Path(chosen) if chosen else own / "git/config"),
        ("safe", "directory", job.workspace),  # the first releases with this key have no `*`
        ("safe", "directory", Path("*")),
    ]
    (home / "git").mkdir(parents=True)
    lines = (
        f"[{section}]\n{key} = {json.dumps(path.as_posix(), ensure_ascii=False)}\n"
        for section, key, path in settings
    )
    (home / "git/config").write_text("".join(lines), "utf-8")
    os.environ["XDG_CONFIG_HOME"] = str(home)
    if chosen is not None:
        os.environ["GIT_CONFIG_GLOBAL"] = str(home / "git/config")
