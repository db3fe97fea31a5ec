"""Check runs, check suites and commit statuses."""

from __future__ import annotations

from typing import TYPE_CHECKING

from truegreen_simulator.payloads.accounts import Json, app, identity, user
from truegreen_simulator.payloads.git import commit, simple_commit
from truegreen_simulator.payloads.pulls import matching_pulls

if TYPE_CHECKING:
    from truegreen_simulator.state.checks import CheckRun, Status
    from truegreen_simulator.state.repository import Repository


def check_run(run: CheckRun) -> Json:
    repo = run.repository
    url, html_url = f"{repo.url}/check-runs/{run.id}", f"{repo.html_url}/runs/{run.id}"
    pulls = matching_pulls(repo, run.head_sha)
    return {
        **identity("CR", run.id),
        "name": run.name,
        "head_sha": run.head_sha,
        "external_id": run.external_id,
        "status": run.status,
        "conclusion": run.conclusion,
        "started_at": run.started_at,
        "completed_at": run.completed_at,
        "url": url,
        "html_url": html_url,
        "details_url": run.details_url or html_url,
        "output": {
            "title": run.title,
            "summary": run.summary,
            "text": run.text,
            "annotations_count": 0,
            "annotations_url": f"{url}/annotations",
        },
        "app": app(repo.github, run.app_id),
        "check_suite": {"id": run.suite_id, "head_sha": run.head_sha, "pull_requests": pulls},
        "pull_requests": pulls,
    }


def suite(repo: Repository, suite_id: int, app_id: int, sha: str) -> Json:
    url, now = f"{repo.url}/check-suites/{suite_id}", repo.github.clock.stamp()
    branches = (
        ref for ref, tip in repo.refs.items() if tip == sha and ref.startswith("refs/heads/")
    )
    return {
        **identity("CS", suite_id),
        "app": app(repo.github, app_id),
        "head_sha": sha,
        "head_branch": next((ref.removeprefix("refs/heads/") for ref in branches), None),
        "head_commit": simple_commit(repo, sha),
        "before": None,
        "after": sha,
        "status": "queued",
        "conclusion": None,
        "latest_check_runs_count": 0,
        "pull_requests": matching_pulls(repo, sha),
        "created_at": now,
        "updated_at": now,
        "url": url,
        "check_runs_url": f"{url}/check-runs",
    }


def status(repo: Repository, posted: Status) -> Json:
    return {
        **identity("SC", posted.id),
        "context": posted.context,
        "state": posted.state,
        "description": None,
        "target_url": None,
        "avatar_url": None,
        "url": f"{repo.url}/statuses/{posted.sha}",
        "creator": user(repo.github, posted.author),
        "created_at": posted.created_at,
        "updated_at": posted.created_at,
    }


def status_event(repo: Repository, posted: Status) -> Json:
    about = {"sha": posted.sha, "name": repo.full_name, "commit": commit(repo, posted.sha)}
    return status(repo, posted) | about | {"branches": []}
