"""A repository's workflows, and what starts their runs. Workflow files are never parsed."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, TypedDict, Unpack

from truegreen_simulator.payloads.accounts import Json
from truegreen_simulator.state.runs import Run
from truegreen_simulator.state.verbs import verb

if TYPE_CHECKING:
    from truegreen_simulator.state.checks import CheckRun
    from truegreen_simulator.state.jobs import Artifact, Job
    from truegreen_simulator.state.repository import Repository

WORKFLOWS = ".github/workflows"
BUILD_FAILED = "BuildFailed"


class RunOptions(TypedDict, total=False):
    event: str
    name: str
    actor: str
    awaiting_approval: bool
    # Each called workflow, as `owner/repo/path@ref`, with the commit that the ref resolved to.
    referenced_workflows: Mapping[str, str]
    # A ruleset requires this workflow of another repository. Its `path` is shown as it is given.
    required: bool


@dataclass(frozen=True)
class Trigger:
    """The event behind a run. Jobs see `sha` and `ref`; the API shows `head_sha`."""

    event: str
    sha: str
    ref: str
    head_sha: str
    head_branch: str
    head_repository: Repository
    actor: str = "maintainer"
    payload: Json = field(default_factory=dict)


@dataclass
class Workflow:
    id: int
    path: str
    name: str
    state: str = "active"
    run_count: int = 0
    required: bool = False


@dataclass(frozen=True)
class RunRequest:
    """A call that asked for work: `rerun`, `rerun-failed-jobs`, `rerun-job` or `dispatch`."""

    kind: str
    run: Run
    inputs: Json = field(default_factory=dict)


class Actions:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.runs: dict[int, Run] = {}
        self.jobs: dict[int, Job] = {}
        self.artifacts: dict[int, Artifact] = {}
        self.requests: list[RunRequest] = []
        self._workflows: dict[str, Workflow] = {}
        self._unlisted: dict[str, Workflow] = {}

    def workflow(self, file: str) -> Workflow:
        path = file if "/" in file else f"{WORKFLOWS}/{file}"
        if path not in self._workflows:
            self._workflows[path] = Workflow(self.repository.github.next_id(), path, path)
        return self._workflows[path]

    def _unlisted_workflow(self, path: str) -> Workflow:
        if path not in self._unlisted:
            required = path != BUILD_FAILED
            name, number = path if required else "", self.repository.github.next_id()
            self._unlisted[path] = Workflow(number, path, name, required=required)
        return self._unlisted[path]

    def workflows(self) -> list[Workflow]:
        """Those on the default branch, and any other that has run."""
        objects = self.repository.objects
        folder = objects.find(self.repository.tip(), WORKFLOWS)
        for name in objects.tree(folder.sha if folder else None):
            if name.endswith((".yml", ".yaml")):
                self.workflow(name)
        return list(self._workflows.values())

    def disable(self, file: str, state: str = "disabled_manually") -> None:
        with self.repository.github.lock:
            self.workflow(file).state = state

    def start(self, file: str, jobs: Iterable[str], trigger: Trigger, options: RunOptions) -> Run:
        is_unlisted = options.get("required") or file == BUILD_FAILED
        workflow = self._unlisted_workflow(file) if is_unlisted else self.workflow(file)
        workflow.name = options.get("name", workflow.name)
        workflow.run_count += 1
        trigger = replace(
            trigger,
            event=options.get("event", trigger.event),
            actor=options.get("actor", trigger.actor),
        )
        run = Run(self.repository, workflow, trigger, options.get("referenced_workflows", {}))
        self.runs[run.id] = run
        run.announce("requested")
        if options.get("awaiting_approval"):
            run.complete("action_required")
        else:
            for name in jobs:
                run.start_job(name)
        return run


class Subject(ABC):
    """A pull request or a merge group: a head commit that gets runs and checks."""

    def __init__(self, repository: Repository, head: str) -> None:
        self.github = repository.github
        self.repository = repository
        self.head = head

    @abstractmethod
    def trigger(self, event: str | None) -> Trigger: ...

    @verb
    def start_run(
        self, workflow: str, jobs: Iterable[str] = (), **options: Unpack[RunOptions]
    ) -> Run:
        """Start a run with these jobs in progress. Without jobs it stays queued."""
        trigger = self.trigger(options.get("event"))
        # A push to a fork runs in the fork.
        home = self.repository if trigger.payload else trigger.head_repository
        return home.actions.start(workflow, jobs, trigger, options)

    @verb
    def run(self, workflow: str, results: Mapping[str, str], **options: Unpack[RunOptions]) -> Run:
        """A finished run, from each job's name and conclusion."""
        return self.start_run(workflow, **options).finish(results)

    @verb
    def fail_to_build(self, **options: Unpack[RunOptions]) -> Run:
        """A run that names no workflow, as after a broken trigger or a billing block."""
        return self.start_run(BUILD_FAILED, **options).fail_to_start()

    def check(self, name: str | None = None) -> CheckRun | None:
        return self.repository.check(self.head, name)

    def check_history(self, name: str | None = None) -> list[CheckRun]:
        return self.repository.check_history(self.head, name)
