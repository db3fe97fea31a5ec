"""What a runner gives a job: variables, an event file, tokens and a checkout."""

from __future__ import annotations

import json
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from truegreen_simulator.git.process import git
from truegreen_simulator.payloads import accounts
from truegreen_simulator.state.oidc import JOB_SECONDS, job_claims
from truegreen_simulator.state.tokens import Caller

if TYPE_CHECKING:
    from truegreen_simulator.state.jobs import Job

CLAIMS_AS_VARIABLES = """
    actor actor_id base_ref event_name head_ref ref ref_protected ref_type repository repository_id
    repository_owner repository_owner_id run_attempt run_id run_number sha workflow workflow_ref
    workflow_sha
"""
COMMAND_FILES = ("GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY")
TOKEN_SCOPES = ("actions", "checks", "contents", "issues", "metadata", "pull_requests", "statuses")


def environment(job: Job, id_token: bool, workspace: Path | None) -> dict[str, str]:
    github, run, claims = job.github, job.run, job_claims(job)
    from_fork = run.trigger.head_repository is not run.repository
    unprivileged = from_fork and run.trigger.event != "pull_request_target"
    variables = {
        **{f"GITHUB_{name.upper()}": claims[name] for name in CLAIMS_AS_VARIABLES.split()},
        **_files(job),
        "CI": "true",
        "GITHUB_ACTIONS": "true",
        "GITHUB_JOB": job.key,
        "GITHUB_REF_NAME": run.trigger.ref.split("/", 2)[2],
        "GITHUB_TRIGGERING_ACTOR": run.attempt.actor,
        "GITHUB_SERVER_URL": github.url,
        "GITHUB_API_URL": github.api_url,
        "GITHUB_TOKEN": _job_token(job, "read" if unprivileged else "write"),
        "RUNNER_ENVIRONMENT": claims["runner_environment"],
        "RUNNER_OS": "Linux",
        "RUNNER_ARCH": "X64",
    }
    if workspace:
        variables["GITHUB_WORKSPACE"] = str(workspace)
    if id_token and not unprivileged:
        variables["ACTIONS_ID_TOKEN_REQUEST_URL"] = f"{github.oidc_issuer}/request?api-version=2.0"
        variables["ACTIONS_ID_TOKEN_REQUEST_TOKEN"] = github.oidc.requesters.issue(job)
    return variables


def _job_token(job: Job, level: str) -> str:
    permissions, only_here = dict.fromkeys(TOKEN_SCOPES, level), frozenset([job.run.repository.id])
    caller = Caller("job", "github-actions[bot]", None, permissions, only_here)
    return job.github.tokens.issue("ghs_", caller, JOB_SECONDS)


def _files(job: Job) -> dict[str, str]:
    folder = Path(tempfile.mkdtemp(prefix="runner-", dir=job.github.folder))
    trigger = job.run.trigger
    event = {
        **(trigger.payload or {"ref": trigger.ref, "after": trigger.sha}),
        "repository": accounts.repository(job.run.repository),
        "sender": accounts.user(job.github, trigger.actor),
    }
    contents = {"GITHUB_EVENT_PATH": json.dumps(event), **dict.fromkeys(COMMAND_FILES, "")}
    for name, content in contents.items():
        (folder / name.lower()).write_text(content)
    return {"RUNNER_TEMP": str(folder), **{name: str(folder / name.lower()) for name in contents}}


def checkout(job: Job, folder: Path, depth: int) -> Path:
    trigger = job.run.trigger
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "--quiet")
    git(folder, "remote", "add", "origin", job.run.repository.clone_url)
    tracking = trigger.ref.replace("refs/heads/", "refs/remotes/origin/", 1)
    tracking = tracking.replace("refs/pull/", "refs/remotes/pull/", 1)
    if depth == 0:
        git(folder, "fetch", "--quiet", "--tags", "origin")
    shallow = [f"--depth={depth}"] if depth else []
    git(folder, "fetch", "--quiet", "--no-tags", *shallow, "origin", f"+{trigger.sha}:{tracking}")
    on_branch = trigger.ref.startswith("refs/heads/")
    how = ["-B", trigger.ref.removeprefix("refs/heads/")] if on_branch else ["--detach"]
    git(folder, "checkout", "--quiet", "--force", *how, trigger.sha)
    return folder
