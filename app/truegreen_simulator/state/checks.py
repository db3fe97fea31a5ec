"""Check runs, check suites and commit statuses."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from truegreen_simulator.errors import ScenarioError
from truegreen_simulator.payloads import actions as action_payloads
from truegreen_simulator.payloads import checks as payloads
from truegreen_simulator.payloads.accounts import Json
from truegreen_simulator.state.apps import ACTIONS_APP_ID
from truegreen_simulator.state.verbs import verb

if TYPE_CHECKING:
    from truegreen_simulator.state.jobs import Job
    from truegreen_simulator.state.repository import Repository
    from truegreen_simulator.state.runs import Run
    from truegreen_simulator.state.world import World


@dataclass(eq=False)
class CheckRun:
    repository: Repository = field(repr=False)
    id: int
    app_id: int
    suite_id: int
    head_sha: str
    name: str
    status: str = "queued"
    conclusion: str | None = None
    started_at: str | None = None
    completed_at: str | None = None
    external_id: str = ""
    details_url: str | None = None
    title: str | None = None
    summary: str | None = None
    text: str | None = None
    actions: list[Json] = field(default_factory=list)
    # The body of every accepted POST and PATCH, oldest first.
    writes: list[Json] = field(default_factory=list, repr=False)

    @property
    def github(self) -> World:
        return self.repository.github

    @property
    def state(self) -> str:
        """The conclusion, or the status while there is none."""
        return self.conclusion or self.status

    @verb
    def press(self, button: str, *, by: str = "maintainer") -> None:
        """Press the button with this identifier or label."""
        shown = self.actions if self.status == "completed" else []
        for action in shown:
            if button in (action["identifier"], action["label"]):
                pressed = {"identifier": action["identifier"]}
                self.announce("requested_action", by, requested_action=pressed)
                return
        raise ScenarioError(f"The check run shows no button {button!r}, only {shown}")

    @verb
    def rerequest(self, *, by: str = "maintainer") -> None:
        self.announce("rerequested", by)

    @verb
    def finish(self, conclusion: str = "success") -> None:
        self.apply({"conclusion": conclusion})

    def apply(self, write: Json) -> None:
        self.writes.append(write)
        for name in ("name", "external_id", "details_url", "started_at", "actions"):
            setattr(self, name, write.get(name, getattr(self, name)))
        if output := write.get("output"):
            self.title, self.summary = output.get("title", self.title), output["summary"]
            self.text = output.get("text", self.text)
        if "conclusion" in write:
            self.status, self.conclusion = "completed", write["conclusion"]
            self.completed_at = write.get("completed_at", self.github.clock.stamp())
        elif self.status != "completed":  # GitHub accepts the write, and keeps the old result
            self.status = write.get("status", self.status)
        if len(self.writes) == 1:
            self.announce("created")
        if "conclusion" in write:
            self.announce("completed")

    def announce(self, action: str, by: str | None = None, **extra: object) -> None:
        if by is None or self.app_id == self.github.app.id:  # only its owner hears of a click
            body = {"action": action, "check_run": payloads.check_run(self), **extra}
            self.repository.emit("check_run", body, by or self.github.app.login)
        if by is None and (host := self.repository.checks.host(self.app_id, self.head_sha)):
            job = action_payloads.posted_check(self, host, host.attempt)
            body = {"action": self.status, "workflow_job": job}
            self.repository.emit("workflow_job", body, host.attempt.actor)


@dataclass(frozen=True)
class Status:
    id: int
    sha: str
    context: str
    state: str
    author: str
    created_at: str


class Checks:
    def __init__(self, repository: Repository) -> None:
        self.github = repository.github
        self.repository = repository
        self.runs: dict[int, CheckRun] = {}
        self.statuses: list[Status] = []
        self._suites: dict[tuple[int, str], int] = {}
        self._frozen_others: list[CheckRun] | None = None

    def freeze_others(self) -> None:
        """A snapshot shares `runs` with the present. From now on, only for the App's own."""
        own = self.github.app.id
        self._frozen_others = [replace(run) for run in self.runs.values() if run.app_id != own]

    def on(self, sha: str) -> list[CheckRun]:
        """The check runs written through the API, as opposed to those of jobs."""
        runs = list(self.runs.values())
        if self._frozen_others is not None:
            runs = [run for run in runs if run.app_id == self.github.app.id] + self._frozen_others
        return [run for run in runs if run.head_sha == sha]

    def host(self, app_id: int, sha: str) -> Run | None:
        """A check run that a step posts lands in the commit's first run, whichever posted it."""
        runs = self.repository.actions.runs.values() if app_id == ACTIONS_APP_ID else ()
        return next((run for run in runs if run.trigger.head_sha == sha), None)

    def with_jobs(self, sha: str) -> list[CheckRun]:
        jobs = self.repository.actions.jobs.values()
        of_jobs = [self.of_job(job) for job in jobs if job.run.trigger.head_sha == sha]
        return sorted(self.on(sha) + of_jobs, key=lambda run: run.id)

    def of_job(self, job: Job) -> CheckRun:
        return CheckRun(
            self.repository,
            job.id,
            ACTIONS_APP_ID,
            job.run.suite_id,
            job.run.trigger.head_sha,
            job.name,
            job.status,
            job.conclusion,
            job.started_at,
            job.completed_at,
        )

    def create(self, sha: str, app_id: int, write: Json) -> CheckRun:
        github, suite = self.github, self._suite(app_id, sha)
        run = CheckRun(self.repository, github.next_id(), app_id, suite, sha, write["name"])
        run.started_at = github.clock.stamp()
        self.runs[run.id] = run
        if host := self.host(app_id, sha):
            host.attempt.posted.append(run)
        run.apply(write)
        return run

    @verb
    def post(
        self,
        ref: str,
        name: str,
        conclusion: str | None = "success",
        *,
        app_id: int = ACTIONS_APP_ID,
    ) -> CheckRun:
        """Another App's check run, or one that a workflow made up. None leaves it in progress."""
        result = {"conclusion": conclusion} if conclusion else {"status": "in_progress"}
        return self.create(self.repository.tip(ref), app_id, {"name": name, **result})

    @verb
    def post_status(
        self, ref: str, context: str, state: str = "success", *, by: str = "author"
    ) -> Status:
        github, sha = self.github, self.repository.tip(ref)
        status = Status(github.next_id(), sha, context, state, by, github.clock.stamp())
        self.statuses.append(status)
        self.repository.emit("status", payloads.status_event(self.repository, status), by)
        return status

    @verb
    def rerequest_suite(self, ref: str, *, by: str = "maintainer") -> None:
        self._announce_own_suite("rerequested", self.repository.tip(ref), by)

    def request_suite(self, sha: str, by: str) -> None:
        if (self.github.app.id, sha) not in self._suites:
            self._announce_own_suite("requested", sha, by)

    def announce_finished_suite(self, run: Run) -> None:
        suite = payloads.suite(self.repository, run.suite_id, ACTIONS_APP_ID, run.trigger.head_sha)
        suite |= {"status": "completed", "conclusion": run.conclusion}
        body = {"action": "completed", "check_suite": suite}
        self.repository.emit("check_suite", body, run.attempt.actor)

    def _announce_own_suite(self, action: str, sha: str, by: str) -> None:
        app_id = self.github.app.id
        suite = payloads.suite(self.repository, self._suite(app_id, sha), app_id, sha)
        self.repository.emit("check_suite", {"action": action, "check_suite": suite}, by)

    def _suite(self, app_id: int, sha: str) -> int:
        if host := self.host(app_id, sha):
            return host.suite_id
        return self._suites.setdefault((app_id, sha), self.github.next_id())
