"""A job of one attempt, and the artifacts that jobs upload."""

from __future__ import annotations

import copy
import io
import re
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from truegreen_simulator.errors import ScenarioError
from truegreen_simulator.payloads import actions as payloads
from truegreen_simulator.payloads import checks as check_payloads
from truegreen_simulator.state import runner
from truegreen_simulator.state.verbs import verb

if TYPE_CHECKING:
    from truegreen_simulator.state.checks import CheckRun
    from truegreen_simulator.state.runs import Run

RETENTION_SECONDS = 90 * 24 * 3600


class Job:
    def __init__(self, run: Run, name: str, key: str | None, needs: tuple[str, ...]) -> None:
        self.github = run.github
        self.id = self.github.next_id()
        self.run = run
        self.attempt = run.attempt.number
        self.name = name
        self.key = key or re.sub(r" \(.*", "", name)
        self.needs = needs
        self.status = "queued"
        self.conclusion: str | None = None
        self.created_at = self.started_at = self.github.clock.stamp()
        self.completed_at: str | None = None
        self.labels = ["ubuntu-latest"]
        self.steps: dict[str, str | None] = {}
        self.carried_over = False
        self.stuck = False

    @verb
    def start(self) -> Job:
        # A scenario that runs a carried-over job is saying that it depended on a repeated one.
        if self.status == "completed" and not self.carried_over:
            raise ScenarioError(f"Job {self.name!r} has already completed")
        if self.status != "in_progress":
            self.status, self.started_at = "in_progress", self.github.clock.stamp()
            self.conclusion = self.completed_at = None
            self.carried_over = False
            self.steps = {"Set up job": "success", f"Run {self.key}": None}
            self.run.set_status("in_progress")
            self.announce("in_progress")
        return self

    @verb
    def finish(self, conclusion: str = "success", *, steps: Mapping[str, str] | None = None) -> Job:
        """End the job. `steps` gives each step's name and conclusion."""
        if self.carried_over and conclusion == self.conclusion:
            return self
        if self.status == "completed" or conclusion not in ("skipped", "cancelled"):
            self.start()
        if conclusion == "skipped":
            self.steps = {}
        elif self.steps:
            result = "cancelled" if conclusion == "timed_out" else conclusion
            own = steps or {f"Run {self.key}": result}
            self.steps = {"Set up job": "success", **own, "Complete job": "success"}
        self.status, self.conclusion = "completed", conclusion
        self.completed_at = self.github.clock.stamp()
        self.announce("completed")
        return self

    @verb
    def stick(self, conclusion: str | None = None) -> Job:
        """Stay `in_progress` for good, with or without a conclusion, even when the run ends."""
        self.start()
        self.stuck, self.conclusion = True, conclusion
        if conclusion:
            self.steps[f"Run {self.key}"] = conclusion
        return self

    def post_check(self, name: str, conclusion: str | None = "success") -> CheckRun:
        """What a step does with `GITHUB_TOKEN`. None leaves the check run in progress."""
        return self.run.repository.checks.post(self.run.trigger.head_sha, name, conclusion)

    def skip(self) -> Job:
        return self.finish("skipped")

    @verb
    def rerun(self, *, by: str = "maintainer") -> Job:
        self.run.queue_attempt([self], by)
        return self.run.start_job(self.name)

    @verb
    def environment(
        self, *, id_token: bool = True, workspace: Path | None = None
    ) -> dict[str, str]:
        """The variables that the runner gives a step. `id_token` is the job's permission."""
        return runner.environment(self, id_token, workspace)

    def checkout(self, folder: Path, *, depth: int = 1) -> Path:
        """Do what actions/checkout does; depth 0 fetches all history."""
        return runner.checkout(self, folder, depth)

    def carry_over(self) -> Job:
        """The copy that a partial re-run shows: a new id, and the old start time."""
        carried = copy.copy(self)
        carried.id, carried.attempt = self.github.next_id(), self.run.attempt.number
        carried.created_at, carried.carried_over = self.github.clock.stamp(), True
        return carried

    def announce(self, action: str) -> None:
        repository, actor = self.run.repository, self.run.attempt.actor
        repository.emit(
            "workflow_job", {"action": action, "workflow_job": payloads.job(self)}, actor
        )
        if check_action := {"queued": "created", "completed": "completed"}.get(action):
            check_run = check_payloads.check_run(repository.checks.of_job(self))
            repository.emit("check_run", {"action": check_action, "check_run": check_run}, actor)


class Artifact:
    def __init__(self, run: Run, name: str, content: Mapping[str, str | bytes] | bytes) -> None:
        self.github = run.github
        self.id = self.github.next_id()
        self.run = run
        self.attempt = run.attempt.number
        self.name = name
        self.content = content if isinstance(content, bytes) else _zip(content)
        self.created_at = self.github.clock.stamp()
        self.expires_at = self.github.clock.stamp(RETENTION_SECONDS)

    @property
    def expired(self) -> bool:
        return self.github.clock.stamp() >= self.expires_at

    def expire(self) -> None:
        self.expires_at = self.github.clock.stamp()


def _zip(files: Mapping[str, str | bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()
