"""Workflows, their runs and their jobs."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from urllib.parse import quote

from truegreen_app.github.errors import NotFoundError, UnavailableError
from truegreen_app.github.replies import Identified, Reply
from truegreen_app.github.session import PAGE_SIZE, ApiSession
from truegreen_core.facts.runs import JobReceipt, Step, WorkflowRun

# GitHub can answer 502 every time to a large page of jobs, so a 5xx earns a smaller one.
JOBS_PAGE_SIZES = (50, 20)
_JOB_PAGE = re.compile(r"/actions/runs/\d+/jobs?/")


class ReferencedWorkflow(Reply):
    path: str  # "owner/repo/.github/workflows/f.yml@ref"
    sha: str


class _Home(Identified):
    owner: Identified | None = None


class Run(Reply):
    """A workflow run, as both the API and the `workflow_run` webhook give it."""

    id: int
    path: str = ""
    event: str
    head_sha: str
    head_branch: str | None = None
    head_repository: Identified | None = None
    repository: _Home | None = None
    run_attempt: int = 1
    status: str | None = None
    conclusion: str | None = None
    created_at: datetime
    updated_at: datetime | None = None
    run_started_at: datetime | None = None
    html_url: str = ""
    workflow_url: str = ""
    referenced_workflows: tuple[ReferencedWorkflow, ...] | None = None

    def as_fact(self) -> WorkflowRun:
        """The run without its jobs."""
        path = _without_ref(self.path)
        # A ruleset can require another repository's workflow, whose `path` may equal a local one's.
        # GitHub sometimes gives only its file name, which no local workflow has as its path.
        if "/actions/required_workflows/" in self.workflow_url:
            path = path.rpartition("/")[2]
        return WorkflowRun(
            id=self.id,
            path=path,
            event=self.event,
            head_sha=self.head_sha,
            head_branch=self.head_branch,
            head_repository_id=self.head_repository.id if self.head_repository else None,
            attempt=self.run_attempt,
            status=self.status or "queued",
            conclusion=self.conclusion,
            created_at=self.created_at,
            started_at=self.run_started_at or self.created_at,
            url=self.html_url,
        )


def _without_ref(path: str) -> str:
    for ending in (".yml", ".yaml"):
        name, found, _ = path.partition(f"{ending}@")
        if found:
            return name + ending
    return path


class _Step(Reply):
    name: str
    conclusion: str | None = None


class JobOrCheck(Reply):
    """The jobs API and `workflow_job` webhooks also show the check runs that steps post."""

    runner_name: str | None = None
    labels: tuple[str, ...] = ()
    steps: tuple[_Step, ...] | None = None
    html_url: str | None = None

    @property
    def is_job(self) -> bool:
        """A job that was skipped or cancelled early may have nothing but a job's page."""
        has_other_page = self.html_url and not _JOB_PAGE.search(self.html_url)
        return bool(self.runner_name or self.labels or self.steps or not has_other_page)


class Job(JobOrCheck):
    id: int
    run_id: int
    run_attempt: int = 1
    head_sha: str
    name: str
    status: str
    conclusion: str | None = None
    check_run_url: str = ""
    started_at: datetime | None = None
    completed_at: datetime | None = None

    def as_fact(self) -> JobReceipt:
        check_run_id = self.check_run_url.rpartition("/")[2]
        return JobReceipt(
            id=self.id,
            attempt=self.run_attempt,
            name=self.name,
            # GitHub can leave a job `in_progress` for good, although it has concluded.
            status="completed" if self.conclusion else self.status,
            conclusion=self.conclusion,
            check_run_id=int(check_run_id) if check_run_id.isdecimal() else None,
            started_at=self.started_at,
            completed_at=self.completed_at,
            runner=self.runner_name,
            labels=self.labels,
            steps=tuple(Step(name=s.name, conclusion=s.conclusion) for s in self.steps or ()),
            url=self.html_url or "",
        )


class Workflow(Reply):
    id: int
    path: str
    state: str

    @property
    def is_disabled(self) -> bool:
        return self.state.startswith("disabled")


class Actions:
    def __init__(self, session: ApiSession, root: str) -> None:
        self._session = session
        self._root = f"{root}/actions"

    def run(self, run_id: int) -> Run:
        return self._session.get(f"{self._root}/runs/{run_id}", Run)

    def runs_on(self, head_sha: str) -> list[Run]:
        return list(self._runs(head_sha=head_sha))

    def recent_runs(self, limit: int = PAGE_SIZE) -> list[Run]:
        """The repository's newest runs, by when they were created: a re-run does not move up."""
        return list(islice(self._runs(), limit))

    def waiting_runs(self) -> list[Run]:
        """Those that an environment's protection rule holds."""
        return list(self._runs(status="waiting"))

    def push_runs(self, branch: str) -> Iterator[Run]:
        """Newest first, read page by page as far as the caller goes."""
        return self._runs(branch=branch, event="push")

    def _runs(self, **query: str) -> Iterator[Run]:
        return self._session.pages(f"{self._root}/runs", Run, "workflow_runs", **query)

    def jobs(self, run_id: int) -> list[Job]:
        """The jobs of all attempts."""
        path, (large, small) = f"{self._root}/runs/{run_id}/jobs", JOBS_PAGE_SIZES
        session = self._session
        try:
            listed = [*session.pages_without_retry(path, Job, "jobs", per_page=large, filter="all")]
        except UnavailableError as error:
            if not error.may_pass_at_once:
                raise
            listed = [*session.pages(path, Job, "jobs", per_page=small, filter="all")]
        return [job for job in listed if job.is_job]

    def workflows(self) -> list[Workflow]:
        return list(self._session.pages(f"{self._root}/workflows", Workflow, "workflows"))

    def disabled_workflows(self) -> tuple[str, ...]:
        try:
            return tuple(sorted(each.path for each in self.workflows() if each.is_disabled))
        except NotFoundError:  # They only name the cause of a block, which stands without them.
            return ()

    def rerun(self, run_id: int) -> None:
        self._session.send("POST", f"{self._root}/runs/{run_id}/rerun")

    def rerun_job(self, job_id: int) -> None:
        self._session.send("POST", f"{self._root}/jobs/{job_id}/rerun")

    def dispatch(self, workflow_file: str, ref: str) -> None:
        path = f"{self._root}/workflows/{quote(workflow_file, safe='')}/dispatches"
        self._session.send("POST", path, {"ref": ref})

    def rerun_failed_jobs(self, run_id: int) -> None:
        self._session.send("POST", f"{self._root}/runs/{run_id}/rerun-failed-jobs")
