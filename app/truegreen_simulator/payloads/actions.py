"""Workflows, runs, jobs and artifacts."""

from __future__ import annotations

import hashlib
from typing import TYPE_CHECKING

from truegreen_simulator.payloads.accounts import Json, identity, links, minimal_repository, user
from truegreen_simulator.payloads.git import simple_commit
from truegreen_simulator.payloads.pulls import matching_pulls

if TYPE_CHECKING:
    from truegreen_simulator.state.actions import Workflow
    from truegreen_simulator.state.checks import CheckRun
    from truegreen_simulator.state.jobs import Artifact, Job
    from truegreen_simulator.state.repository import Repository
    from truegreen_simulator.state.runs import Attempt, Run


def workflow(repo: Repository, known: Workflow) -> Json:
    return {
        **identity("W", known.id),
        "name": known.name,
        "path": known.path,
        "state": known.state,
        "created_at": repo.created_at,
        "updated_at": repo.created_at,
        "url": f"{repo.url}/actions/workflows/{known.id}",
        "html_url": f"{repo.html_url}/blob/{repo.default_branch}/{known.path}",
        "badge_url": f"{repo.html_url}/workflows/{known.id}/badge.svg",
    }


def run_url(started: Run) -> str:
    return f"{started.repository.url}/actions/runs/{started.id}"


def run_page(started: Run) -> str:
    return f"{started.repository.html_url}/actions/runs/{started.id}"


def pulls_of_run(started: Run) -> list[Json]:
    repo, trigger = started.repository, started.trigger
    from_fork = trigger.head_repository.id != repo.id
    return [] if from_fork else matching_pulls(repo, trigger.head_sha, trigger.head_branch)


def run(started: Run, attempt: Attempt) -> Json:
    repo, trigger, url = started.repository, started.trigger, run_url(started)
    head_commit = simple_commit(repo, trigger.head_sha)
    referenced = started.referenced_workflows.items()
    workflows = "required_workflows" if started.workflow.required else "workflows"
    return {
        **identity("WFR", started.id),
        "name": started.workflow.name,
        "display_title": head_commit["message"].partition("\n")[0],
        "path": started.workflow.path,
        "workflow_id": started.workflow.id,
        "run_number": started.number,
        "run_attempt": attempt.number,
        "event": trigger.event,
        "status": attempt.status,
        "conclusion": attempt.conclusion,
        "head_sha": trigger.head_sha,
        "head_branch": trigger.head_branch,
        "head_commit": head_commit,
        "pull_requests": pulls_of_run(started),
        "referenced_workflows": [_referenced(path, sha) for path, sha in referenced],
        "check_suite_id": started.suite_id,
        "check_suite_node_id": f"CS_{started.suite_id}",
        "created_at": started.created_at,
        "run_started_at": attempt.started_at,
        "updated_at": attempt.updated_at,
        "actor": user(repo.github, trigger.actor),
        "triggering_actor": user(repo.github, attempt.actor),
        "repository": minimal_repository(repo),
        "head_repository": minimal_repository(trigger.head_repository),
        "url": url,
        "html_url": run_page(started),
        **links(url, "jobs logs artifacts cancel rerun"),
        "check_suite_url": f"{repo.url}/check-suites/{started.suite_id}",
        "workflow_url": f"{repo.url}/actions/{workflows}/{started.workflow.id}",
        "previous_attempt_url": f"{url}/attempts/{attempt.number - 1}"
        if attempt.number > 1
        else None,
    }


def _referenced(path: str, sha: str) -> Json:
    ref = path.rpartition("@")[2]
    if ref == sha:
        return {"path": path, "sha": sha}
    return {
        "path": path,
        "sha": sha,
        "ref": ref if ref.startswith("refs/") else f"refs/heads/{ref}",
    }


def job(known: Job) -> Json:
    started, assigned = known.run, bool(known.steps)
    return {
        **identity("CR", known.id),
        "run_id": started.id,
        "run_attempt": known.attempt,
        "name": known.name,
        "workflow_name": started.workflow.name,
        "head_sha": started.trigger.head_sha,
        "head_branch": started.trigger.head_branch,
        "status": known.status,
        "conclusion": known.conclusion,
        "created_at": known.created_at,
        "started_at": known.started_at,
        "completed_at": known.completed_at,
        "steps": [
            _step(known, number, *step) for number, step in enumerate(known.steps.items(), 1)
        ],
        "labels": known.labels,
        "runner_id": 1 if assigned else None,
        "runner_name": "GitHub Actions 1" if assigned else None,
        "runner_group_id": 0 if assigned else None,
        "runner_group_name": "GitHub Actions" if assigned else None,
        "url": f"{started.repository.url}/actions/jobs/{known.id}",
        "html_url": f"{run_page(started)}/job/{known.id}",
        "run_url": run_url(started),
        "check_run_url": f"{started.repository.url}/check-runs/{known.id}",
    }


def posted_check(check: CheckRun, host: Run, attempt: Attempt) -> Json:
    """A check run in the shape of a job: no runner, labels or steps, and not a job's page."""
    repo = host.repository
    return {
        **identity("CR", check.id),
        "run_id": host.id,
        "run_attempt": attempt.number,
        "name": check.name,
        "workflow_name": host.workflow.name,
        "head_sha": check.head_sha,
        "head_branch": host.trigger.head_branch,
        "status": check.status,
        "conclusion": check.conclusion,
        "created_at": check.started_at,
        "started_at": check.started_at,
        "completed_at": check.completed_at,
        "steps": [],
        "labels": [],
        **dict.fromkeys(("runner_id", "runner_name", "runner_group_id", "runner_group_name")),
        "url": f"{repo.url}/actions/jobs/{check.id}",
        "html_url": f"{repo.html_url}/runs/{check.id}",
        "run_url": run_url(host),
        "check_run_url": f"{repo.url}/check-runs/{check.id}",
    }


def _step(known: Job, number: int, name: str, conclusion: str | None) -> Json:
    return {
        "number": number,
        "name": name,
        "status": "completed" if conclusion else "in_progress",
        "conclusion": conclusion,
        "started_at": known.started_at,
        "completed_at": (known.completed_at or known.started_at) if conclusion else None,
    }


def artifact(stored: Artifact) -> Json:
    started = stored.run
    url = f"{started.repository.url}/actions/artifacts/{stored.id}"
    return {
        **identity("AR", stored.id),
        "name": stored.name,
        "size_in_bytes": len(stored.content),
        "digest": "sha256:" + hashlib.sha256(stored.content).hexdigest(),
        "expired": stored.expired,
        "created_at": stored.created_at,
        "updated_at": stored.created_at,
        "expires_at": stored.expires_at,
        "url": url,
        "archive_download_url": f"{url}/zip",
        "workflow_run": {
            "id": started.id,
            "repository_id": started.repository.id,
            "head_repository_id": started.trigger.head_repository.id,
            "head_branch": started.trigger.head_branch,
            "head_sha": started.trigger.head_sha,
        },
    }
