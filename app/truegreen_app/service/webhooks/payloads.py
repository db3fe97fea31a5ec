"""The few fields of each webhook that the App reads. Parsing skips the rest of the body."""

from collections.abc import Callable
from typing import Any

from truegreen_app.github.actions import JobOrCheck, Run
from truegreen_app.github.pulls import Comment, Pull, Review, Side
from truegreen_app.github.replies import Identified, Reply, RepositoryReply, User
from truegreen_core.model import GitId

# A push event stops listing here, and does not say so.
MAX_LISTED_COMMITS = 2048
MAX_LISTED_FILES = 3000


class Payload(Reply):
    action: str | None = None
    installation: Identified | None = None

    @property
    def may_wait(self) -> bool:
        """In the inbox, which holds a repository's events, but not the news of a re-run."""
        return False


class RepositoryPayload(Payload):
    repository: RepositoryReply
    sender: User | None = None

    @property
    def may_wait(self) -> bool:
        return True


class _Head(Side):
    sha: GitId


class _Pull(Pull):
    head: _Head


class _Changes(Reply):
    base: dict[str, Any] | None = None


class PullRequestPayload(RepositoryPayload):
    pull_request: _Pull
    changes: _Changes | None = None


class ReviewPayload(PullRequestPayload):
    review: Review


class _Issue(Reply):
    number: int
    state: str = "open"
    pull_request: Reply | None = None


class CommentPayload(RepositoryPayload):
    issue: _Issue
    comment: Comment


class RunPayload(RepositoryPayload):
    workflow_run: Run

    @property
    def may_wait(self) -> bool:
        return self.workflow_run.run_attempt == 1


class _Job(JobOrCheck):
    run_id: int
    run_attempt: int = 1
    head_sha: GitId
    conclusion: str | None = None


class JobPayload(RepositoryPayload):
    workflow_job: _Job

    @property
    def may_wait(self) -> bool:
        return self.workflow_job.run_attempt == 1


class Check(Reply):
    name: str = ""  # a suite has none
    head_sha: GitId
    app: Identified | None = None


class _CheckRun(Check):
    id: int
    conclusion: str | None = None


class _Button(Reply):
    identifier: str


class CheckRunPayload(RepositoryPayload):
    check_run: _CheckRun
    requested_action: _Button | None = None


class StatusPayload(RepositoryPayload):
    id: int
    sha: GitId


class CheckSuitePayload(RepositoryPayload):
    check_suite: Check


class _MergeGroup(Reply):
    head_sha: GitId
    head_ref: str
    base_ref: str


class MergeGroupPayload(RepositoryPayload):
    merge_group: _MergeGroup


class _PushedCommit(Reply):
    added: tuple[str, ...] | None = None
    modified: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()

    def may_change(self, is_meant: Callable[[str], bool]) -> bool:
        paths = (*(self.added or ()), *self.modified, *self.removed)
        is_unknown = self.added is None or len(paths) >= MAX_LISTED_FILES
        return is_unknown or any(map(is_meant, paths))


class PushPayload(RepositoryPayload):
    ref: str
    before: GitId | None = None
    after: GitId | None = None
    forced: bool = False
    commits: tuple[_PushedCommit, ...] = ()

    @property
    def may_wait(self) -> bool:
        """It can change the policy of other repositories, whose passes would not wait for it."""
        return False

    def may_change(self, *prefixes: str) -> bool:
        return self.may_change_one(lambda path: path.startswith(prefixes))

    def may_change_one(self, is_meant: Callable[[str], bool]) -> bool:
        # A forced push does not list what it took away.
        if self.forced or not 0 < len(self.commits) < MAX_LISTED_COMMITS:
            return True
        return any(commit.may_change(is_meant) for commit in self.commits)
