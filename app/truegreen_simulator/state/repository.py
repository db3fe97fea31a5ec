"""A repository, and the verbs that start from one."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Unpack

from truegreen_simulator.git.objects import Files
from truegreen_simulator.payloads import accounts as payloads
from truegreen_simulator.payloads import git as git_payloads
from truegreen_simulator.payloads import releases as release_payloads
from truegreen_simulator.payloads.accounts import Json
from truegreen_simulator.state import merge_queue
from truegreen_simulator.state.actions import Actions, RunOptions, Trigger
from truegreen_simulator.state.apps import Installation
from truegreen_simulator.state.branches import HEADS, TAGS, Branches
from truegreen_simulator.state.checks import CheckRun, Checks
from truegreen_simulator.state.pulls import PullRequest
from truegreen_simulator.state.releases import Deployment
from truegreen_simulator.state.rules import Rules
from truegreen_simulator.state.runs import Run
from truegreen_simulator.state.verbs import verb

if TYPE_CHECKING:
    from truegreen_simulator.state.world import World


class Repository(Branches):
    def __init__(
        self,
        github: World,
        full_name: str,
        *,
        private: bool = False,
        default_branch: str = "main",
        parent: Repository | None = None,
    ) -> None:
        super().__init__(github, default_branch, parent)
        self.owner, self.name = full_name.split("/")
        self.private = private
        self.parent = parent
        self.created_at = github.clock.stamp()
        # Login to role: admin, maintain, write, triage or read.
        self.collaborators = {"admin": "admin", "maintainer": "maintain", "author": "write"}
        self.pulls: dict[int, PullRequest] = {}
        self.merge_groups: list[merge_queue.MergeGroup] = []
        self.deployments: list[Deployment] = []
        self.actions = Actions(self)
        self.checks = Checks(self)
        self.rules = Rules(self)
        github.repositories[self.id] = self
        github.repository_ids[full_name.lower()] = self.id

    @property
    def full_name(self) -> str:
        return f"{self.owner}/{self.name}"

    @property
    def url(self) -> str:
        return f"{self.github.api_url}/repos/{self.full_name}"

    @property
    def html_url(self) -> str:
        return f"{self.github.url}/{self.full_name}"

    @property
    def installation(self) -> Installation | None:
        installations = self.github.installations.values()
        return next((each for each in installations if self in each.repositories), None)

    def role(self, login: str) -> str:
        if login == self.owner:
            return "admin"
        return self.collaborators.get(login, "none" if self.private else "read")

    def emit(self, event: str, body: Json, by: str) -> None:
        installation = self.installation
        if installation and self.github.webhooks.wanted(event, installation):
            self.github.webhooks.emit(event, body | payloads.envelope(self, installation, by))

    def snapshot(self) -> Repository:
        """A copy that later changes do not reach. The App still reads its own check runs back."""
        others = [each for each in self.github.repositories.values() if each is not self]
        shared = [self.github, self.objects, self.history, self.checks.runs, *others]
        return copy.deepcopy(self, {id(part): part for part in shared})

    @verb
    def install(self) -> Installation:
        """Install the App here, within the owner's installation if there is one."""
        for installation in self.github.installations.values():
            if installation.account == self.owner:
                if self not in installation.repositories:
                    installation.add(self)
                return installation
        github = self.github
        installation = Installation(
            github, github.next_id(), self.owner, github.clock.stamp(), [self]
        )
        github.installations[installation.id] = installation
        installation.announce("created")
        return installation

    @verb
    def uninstall(self) -> None:
        """Take the App off this repository; the last one ends the installation."""
        if installation := self.installation:
            if installation.repositories == [self]:
                installation.uninstall()
            else:
                installation.remove(self)

    @verb
    def rename(self, name: str) -> None:
        changes = {"repository": {"name": {"from": self.name}}}
        self.name = name
        self.github.repository_ids[self.full_name.lower()] = self.id
        self.emit("repository", {"action": "renamed", "changes": changes}, "admin")

    @verb
    def transfer(self, owner: str) -> None:
        """Move to another owner, whose own installation then covers the repository."""
        previous = payloads.user(self.github, self.owner)
        if self.installation:
            self.installation.remove(self)
        self.owner = self.github.account(owner, "Organization").login
        self.github.repository_ids[self.full_name.lower()] = self.id
        self.install()
        changes = {"owner": {"from": {"user": previous}}}
        self.emit("repository", {"action": "transferred", "changes": changes}, "admin")

    @verb
    def set_private(self, private: bool) -> None:
        self.private = private
        self.emit("repository", {"action": "privatized" if private else "publicized"}, "admin")

    @verb
    def fork(self, owner: str = "contributor") -> Repository:
        for other in self.github.repositories.values():
            if other.parent is self and other.owner == owner:
                return other
        fork = Repository(
            self.github,
            f"{owner}/{self.name}",
            private=self.private,
            default_branch=self.default_branch,
            parent=self,
        )
        fork.collaborators = {}
        return fork

    @verb
    def open_pull_request(
        self,
        files: Files | None = None,
        *,
        title: str = "Change files",
        body: str | None = None,
        message: str | None = None,
        author: str | None = None,
        base: str | None = None,
        branch: str | None = None,
        draft: bool = False,
        fork: bool | Repository = False,
        labels: Iterable[str] = (),
    ) -> PullRequest:
        """Commit the files to a branch and propose it. Without files, `branch` must exist."""
        number = len(self.pulls) + 1
        author = author or ("contributor" if fork else "author")
        base = base or self.default_branch
        branch = branch or f"change-{number}"
        source = self.fork(author) if fork is True else fork or self
        if files is not None:
            parent = source.refs.get(HEADS + branch) or self.tip(base)
            sha = self.write_commit(parent, files, message or f"{title} on {branch}", author)
            source.push(branch, sha, by=author)
        pull = PullRequest(self, number, source, branch, base, author, title, body, draft)
        self.pulls[number] = pull
        pull.announce("opened", author)
        for label in labels:
            pull.label(label, by=author)
        return pull

    @verb
    def enqueue(self, pulls: PullRequest | Iterable[PullRequest]) -> merge_queue.MergeGroup:
        """Queue each pull request behind the others, and return the last one's group."""
        queued = [pulls] if isinstance(pulls, PullRequest) else pulls
        return [merge_queue.enqueue(pull) for pull in queued][-1]

    @verb
    def start_run(
        self,
        workflow: str,
        jobs: Iterable[str] = (),
        *,
        ref: str | None = None,
        sha: str | None = None,
        **options: Unpack[RunOptions],
    ) -> Run:
        """Start a run, by default for `push`, on a branch or tag, or on an earlier commit of it."""
        ref = ref or self.default_branch
        commit = self.tip(sha or ref)
        full_ref = self.qualify(ref) or HEADS + self.default_branch
        trigger = Trigger("push", commit, full_ref, commit, full_ref.split("/", 2)[2], self)
        return self.actions.start(workflow, jobs, trigger, options)

    @verb
    def run(
        self,
        workflow: str,
        results: Mapping[str, str],
        *,
        ref: str | None = None,
        sha: str | None = None,
        **options: Unpack[RunOptions],
    ) -> Run:
        return self.start_run(workflow, ref=ref, sha=sha, **options).finish(results)

    def check(self, ref: str, name: str | None = None) -> CheckRun | None:
        """The App's newest check run on a commit."""
        return next(reversed(self.check_history(ref, name)), None)

    def check_history(self, ref: str, name: str | None = None) -> list[CheckRun]:
        """The App's check runs on a commit, oldest first."""
        with self.github.lock:
            return [
                run
                for run in self.checks.on(self.tip(ref))
                if run.app_id == self.github.app.id and name in (None, run.name)
            ]

    @verb
    def release(self, tag: str) -> None:
        """Publish a release. A tag that does not exist is made on the default branch."""
        if TAGS + tag not in self.refs:
            self.tag(tag)
        release = release_payloads.release(self, tag)
        for action in ("created", "published", "released"):
            self.emit("release", {"action": action, "release": release}, "maintainer")

    def pull_requests_from_here(self) -> list[PullRequest]:
        targets = [self, self.parent] if self.parent else [self]
        pulls = (pull for target in targets for pull in target.pulls.values())
        return [pull for pull in pulls if pull.is_open and pull.source is self]

    def _after_push(self, ref: str, before: str | None, after: str | None, by: str) -> None:
        if self.installation:
            self.emit("push", git_payloads.push(self, ref, before, after, by), by)
            if after and ref.startswith(HEADS):
                self.checks.request_suite(after, by)
        for pull in self.pull_requests_from_here():
            if HEADS + pull.branch == ref:
                if after:
                    pull.follow_branch(by)
                else:
                    pull.close(by=by)
