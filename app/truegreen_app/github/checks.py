"""Check runs, the App's own and other providers', and commit statuses."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from truegreen_app.github.optional_permissions import with_optional_permission
from truegreen_app.github.replies import Identified, Reply, User
from truegreen_app.github.session import ApiSession, quoted


class CheckOutput(Reply):
    title: str | None = None
    summary: str | None = None
    text: str | None = None


class CheckRun(Reply):
    id: int
    name: str
    head_sha: str
    status: str
    conclusion: str | None = None
    started_at: datetime | None = None
    completed_at: datetime | None = None
    external_id: str | None = None
    html_url: str | None = None
    app: Identified | None = None
    output: CheckOutput = CheckOutput()


class CommitStatus(Reply):
    id: int
    context: str
    state: str
    creator: User | None = None
    target_url: str | None = None


class Checks:
    def __init__(self, session: ApiSession, root: str) -> None:
        self._session = session
        self._root = root

    def list_on(
        self, head_sha: str, *, name: str | None = None, app_id: int | None = None
    ) -> list[CheckRun]:
        """All of a commit's check runs, oldest first."""
        path = f"{self._root}/commits/{quoted(head_sha)}/check-runs"
        # `latest` goes by completion time, so it could hide a newer run that is unfinished.
        runs = self._session.pages(
            path, CheckRun, "check_runs", check_name=name, app_id=app_id, filter="all"
        )
        return sorted(runs, key=lambda run: run.id)

    def statuses_on(self, head_sha: str) -> list[CommitStatus]:
        """The combined status would name no creator."""
        path = f"{self._root}/commits/{quoted(head_sha)}/statuses"
        return with_optional_permission(self._session, path, CommitStatus)

    def create(self, body: Mapping[str, Any]) -> CheckRun:
        """`body` is GitHub's: name, head_sha, status, conclusion, output, actions and so on."""
        return self._session.write("POST", f"{self._root}/check-runs", CheckRun, dict(body))

    def update(self, check_run_id: int, body: Mapping[str, Any]) -> CheckRun:
        path = f"{self._root}/check-runs/{check_run_id}"
        return self._session.write("PATCH", path, CheckRun, dict(body))
