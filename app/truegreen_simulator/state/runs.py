"""A workflow run and its attempts."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from truegreen_simulator.errors import ScenarioError
from truegreen_simulator.payloads import actions as payloads
from truegreen_simulator.state.jobs import Artifact, Job
from truegreen_simulator.state.releases import Deployment
from truegreen_simulator.state.verbs import verb

if TYPE_CHECKING:
    from truegreen_simulator.state.actions import Trigger, Workflow
    from truegreen_simulator.state.checks import CheckRun
    from truegreen_simulator.state.repository import Repository

UNSUCCESSFUL = ("failure", "timed_out", "cancelled")


@dataclass(eq=False)
class Attempt:
    number: int
    actor: str
    started_at: str
    updated_at: str
    status: str = "queued"
    conclusion: str | None = None
    jobs: list[Job] = field(default_factory=list)
    # Check runs that steps posted. The jobs API lists them among the jobs.
    posted: list[CheckRun] = field(default_factory=list)


class Run:
    def __init__(
        self,
        repository: Repository,
        workflow: Workflow,
        trigger: Trigger,
        referenced_workflows: Mapping[str, str],
    ) -> None:
        self.github = repository.github
        self.id = self.github.next_id()
        self.suite_id = self.github.next_id()
        self.repository = repository
        self.workflow = workflow
        self.number = workflow.run_count
        self.trigger = trigger
        self.referenced_workflows = dict(referenced_workflows)
        self.created_at = now = self.github.clock.stamp()
        self.attempts = [Attempt(1, trigger.actor, now, now)]

    @property
    def attempt(self) -> Attempt:
        return self.attempts[-1]

    @property
    def status(self) -> str:
        return self.attempt.status

    @property
    def conclusion(self) -> str | None:
        return self.attempt.conclusion

    @property
    def jobs(self) -> list[Job]:
        return self.attempt.jobs

    @property
    def artifacts(self) -> list[Artifact]:
        return [each for each in self.repository.actions.artifacts.values() if each.run is self]

    def job(self, name: str) -> Job:
        """The job of this name in the latest attempt."""
        for job in self.jobs:
            if job.name == name:
                return job
        raise ScenarioError(f"Attempt {self.attempt.number} has no job named {name!r}")

    @verb
    def add_job(self, name: str, *, key: str | None = None, needs: Iterable[str] = ()) -> Job:
        """Queue a job. `needs` names the jobs whose re-run repeats this one too."""
        job = self._append(Job(self, name, key, tuple(needs)))
        job.announce("queued")
        return job

    @verb
    def start_job(self, name: str) -> Job:
        return self._job_or_new(name).start()

    @verb
    def finish_job(self, name: str, conclusion: str = "success") -> Job:
        return self._job_or_new(name).finish(conclusion)

    def skip_job(self, name: str) -> Job:
        return self.finish_job(name, "skipped")

    @verb
    def finish(
        self, results: Mapping[str, str] | None = None, *, conclusion: str | None = None
    ) -> Run:
        """End the named jobs as given, let the other unfinished ones succeed, and end the run."""
        for name, result in (results or {}).items():
            self.finish_job(name, result)
        self._end_unfinished_jobs("success")
        return self.complete(conclusion or self._conclusion_of_jobs())

    @verb
    def cancel(self) -> Run:
        self._end_unfinished_jobs("cancelled")
        return self.complete("cancelled")

    @verb
    def fail_to_start(self, conclusion: str = "startup_failure") -> Run:
        if self.jobs:
            raise ScenarioError("A run that fails to start has no jobs")
        return self.complete(conclusion)

    @verb
    def approve(self, jobs: Iterable[str] = (), *, new_attempt: bool = False) -> Run:
        """Release a run that awaits approval. Whether GitHub counts an attempt is unconfirmed."""
        if self.conclusion != "action_required":
            raise ScenarioError("This run does not await approval")
        if new_attempt:
            self.queue_attempt([], "maintainer")
        self.attempt.conclusion = None
        self.set_status("queued")
        for name in jobs:
            self.start_job(name)
        return self

    @verb
    def rerun(self, *, by: str = "maintainer") -> Run:
        self.queue_attempt(self.jobs, by, keep_artifacts=False)
        return self._start_queued_jobs()

    @verb
    def rerun_failed(self, *, by: str = "maintainer") -> Run:
        self.queue_attempt(self.failed_jobs(), by)
        return self._start_queued_jobs()

    @verb
    def delete(self) -> None:
        """No webhook tells of this."""
        actions = self.repository.actions
        self._drop_artifacts()
        del actions.runs[self.id]
        for attempt in self.attempts:
            for job in attempt.jobs:
                del actions.jobs[job.id]

    @verb
    def upload_artifact(self, name: str, content: Mapping[str, str | bytes] | bytes) -> Artifact:
        """Files are zipped; bytes are stored as they are, as with `archive: false`."""
        if any((each.name, each.attempt) == (name, self.attempt.number) for each in self.artifacts):
            raise ScenarioError(f"An artifact named {name!r} already exists in this attempt")
        artifact = Artifact(self, name, content)
        self.repository.actions.artifacts[artifact.id] = artifact
        return artifact

    @verb
    def request_deployment(self, environment: str = "production") -> Deployment:
        """Wait on the App's deployment protection rule."""
        deployment = Deployment(self, environment)
        self.repository.deployments.append(deployment)
        self.set_status("waiting")
        deployment.announce()
        return deployment

    def failed_jobs(self) -> list[Job]:
        return [job for job in self.jobs if job.conclusion in UNSUCCESSFUL]

    def queue_attempt(self, repeated: list[Job], by: str, *, keep_artifacts: bool = True) -> None:
        if self.status != "completed":
            raise ScenarioError("This workflow is already running")
        # Real jobs take time, so one that is repeated never starts in the same second again.
        self.github.clock.advance(1)
        previous, names = self.jobs, {job.name for job in repeated}
        while dependants := {job.name for job in previous if names & set(job.needs)} - names:
            names |= dependants
        if not keep_artifacts:
            self._drop_artifacts()
        now = self.github.clock.stamp()
        self.attempts.append(Attempt(self.attempt.number + 1, by, now, now))
        for job in previous:
            if job.name in names:
                self.add_job(job.name, key=job.key, needs=job.needs)
            else:
                self._append(job.carry_over())

    def set_status(self, status: str) -> None:
        if self.status != status:
            self.attempt.status, self.attempt.updated_at = status, self.github.clock.stamp()
            if status in ("in_progress", "completed"):
                self.announce(status)

    def complete(self, conclusion: str) -> Run:
        if self.status == "completed":
            raise ScenarioError("This run has already completed")
        self.attempt.conclusion = conclusion
        self.set_status("completed")
        self.repository.checks.announce_finished_suite(self)
        return self

    def announce(self, action: str) -> None:
        body = {
            "action": action,
            "workflow": payloads.workflow(self.repository, self.workflow),
            "workflow_run": payloads.run(self, self.attempt),
        }
        self.repository.emit("workflow_run", body, self.attempt.actor)

    def _append(self, job: Job) -> Job:
        if self.status == "completed":
            raise ScenarioError("This run has completed: re-run or approve it first")
        self.jobs.append(job)
        self.repository.actions.jobs[job.id] = job
        return job

    def _job_or_new(self, name: str) -> Job:
        named = [job for job in self.jobs if job.name == name]
        unfinished = [job for job in named if job.status != "completed"]
        return next(iter(unfinished + named), None) or self.add_job(name)

    def _start_queued_jobs(self) -> Run:
        self.set_status("in_progress")
        for job in self.jobs:
            if job.status == "queued":
                job.start()
        return self

    def _end_unfinished_jobs(self, conclusion: str) -> None:
        for job in self.jobs:
            if job.status != "completed" and not job.stuck:
                job.finish(conclusion)

    def _conclusion_of_jobs(self) -> str:
        results = {job.conclusion for job in self.jobs}
        if results & {"failure", "timed_out"}:
            return "failure"
        if "cancelled" in results:
            return "cancelled"
        return "skipped" if results == {"skipped"} else "success"

    def _drop_artifacts(self) -> None:
        for artifact in self.artifacts:
            del self.repository.actions.artifacts[artifact.id]
