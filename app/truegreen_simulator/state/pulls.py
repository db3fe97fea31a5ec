"""A pull request from opening to merging."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from truegreen_simulator.errors import ScenarioError
from truegreen_simulator.git.history import Change, ConflictError
from truegreen_simulator.git.objects import Files
from truegreen_simulator.payloads import pulls as payloads
from truegreen_simulator.state.actions import Subject, Trigger
from truegreen_simulator.state.branches import HEADS
from truegreen_simulator.state.discussion import Comment, Review, TimelineEvent
from truegreen_simulator.state.verbs import verb

if TYPE_CHECKING:
    from truegreen_simulator.state.repository import Repository


class PullRequest(Subject):
    def __init__(
        self,
        repository: Repository,
        number: int,
        source: Repository,
        branch: str,
        base: str,
        author: str,
        title: str,
        body: str | None,
        draft: bool,
    ) -> None:
        super().__init__(repository, source.tip(branch))
        self.id = self.github.next_id()
        self.number = number
        self.source = source
        self.branch = branch
        self.base = base
        self.author = author
        self.title = title
        self.body = body
        self.draft = draft
        self.created_at = self.updated_at = self.github.clock.stamp()
        self.closed_at: str | None = None
        self.merged_by: str | None = None
        self.labels: list[str] = []
        self.comments: list[Comment] = []
        self.reviews: list[Review] = []
        self.events: list[TimelineEvent] = []
        # Like GitHub's, these two do not follow the base branch as it moves.
        self.base_sha = repository.tip(base)
        self.merge_commit: str | None = None
        # While this is set, the API answers `mergeable: null`.
        self.computing_mergeability = False
        self.rebuild_test_merge()

    @property
    def is_open(self) -> bool:
        return self.closed_at is None

    @property
    def is_fork(self) -> bool:
        return self.source.id != self.repository.id

    @property
    def base_tip(self) -> str:
        tip = self.repository.refs.get(HEADS + self.base)
        return tip if tip and self.is_open else self.base_sha

    @property
    def merge_base(self) -> str | None:
        return self.repository.history.merge_base(self.base_tip, self.head)

    @property
    def commits(self) -> list[str]:
        return self.repository.history.between(self.base_tip, self.head)

    @property
    def changes(self) -> list[Change]:
        return self.repository.history.diff(self.merge_base, self.head)

    @property
    def conflicted(self) -> bool:
        try:
            self.repository.history.merged_tree(self.base_tip, self.head, self.merge_base)
        except ConflictError:
            return True
        return False

    @verb
    def github_allows_merge(self, required: Iterable[str] | None = None) -> bool:
        """Whether the merge button works, given these required checks or the branch's rules."""
        satisfied = self.repository.rules.satisfied(self.base, self.head, required)
        return self.is_open and not self.draft and not self.conflicted and satisfied

    def push(self, files: Files, message: str = "Change files", *, by: str | None = None) -> str:
        return self.source.commit(self.branch, files, message, by=by or self.author)

    @verb
    def force_push(
        self, files: Files | None = None, message: str = "Rewrite", *, to: str | None = None
    ) -> str:
        """Replace the branch by one commit of these files on the base's tip, or reset it `to`."""
        sha = to or self.source.write_commit(self.base_tip, files or {}, message, self.author)
        self.source.push(self.branch, sha, by=self.author)
        return sha

    @verb
    def rebase(self) -> str:
        return self.force_push(
            to=self.source.write_replayed(self.commits, self.base_tip, self.author)
        )

    @verb
    def update_branch(self) -> str:
        message = f"Merge branch '{self.base}' into {self.branch}"
        sha = self.source.write_merge(self.head, self.base_tip, message, self.author)
        self.source.push(self.branch, sha, by=self.author)
        return sha

    @verb
    def change_base(self, base: str, *, by: str | None = None, automatic: bool = False) -> None:
        """Retarget; `automatic` is GitHub doing so after the old base was merged and deleted."""
        changes = {"base": {"ref": {"from": self.base}, "sha": {"from": self.base_sha}}}
        self.base_sha, self.base = self.repository.tip(base), base
        self.rebuild_test_merge()
        event = "automatic_base_change_succeeded" if automatic else "base_ref_changed"
        self.record(event, by or self.author)
        self.announce("edited", by, changes=changes)

    @verb
    def mark_ready(self) -> None:
        self.draft = False
        self.record("ready_for_review", self.author)
        self.announce("ready_for_review")

    @verb
    def convert_to_draft(self) -> None:
        self.draft = True
        self.record("convert_to_draft", self.author)
        self.announce("converted_to_draft")

    @verb
    def label(self, name: str, *, by: str = "maintainer") -> None:
        self.labels.append(name)
        self.record("labeled", by, label={"name": name, "color": "ededed"})
        self.announce("labeled", by, label=payloads.label(self.repository, name))

    @verb
    def edit_title(self, title: str) -> None:
        previous, self.title = self.title, title
        self.record("renamed", self.author, rename={"from": previous, "to": title})
        self.announce("edited", changes={"title": {"from": previous}})

    @verb
    def review(
        self,
        state: str = "approved",
        *,
        by: str = "maintainer",
        body: str = "",
        commit: str | None = None,
    ) -> Review:
        if by == self.author and state.lower() != "commented":
            raise ScenarioError("An author can only comment on their own pull request")
        review = Review(self, by, state, body, commit or self.head)
        self.reviews.append(review)
        review.announce("submitted", by)
        return review

    @verb
    def comment(self, body: str, *, by: str | None = None) -> Comment:
        comment = Comment(self, by or self.author, body)
        self.comments.append(comment)
        comment.announce("created")
        return comment

    @verb
    def close(self, *, by: str | None = None) -> None:
        self.base_sha = self.base_tip
        self.closed_at = self.github.clock.stamp()
        self.record("closed", by or self.author)
        self.announce("closed", by)

    @verb
    def reopen(self, *, by: str | None = None) -> None:
        if self.merged_by:
            raise ScenarioError("A merged pull request cannot be reopened")
        self.closed_at = None
        self.head = self.source.tip(self.branch)
        self.rebuild_test_merge()
        self.record("reopened", by or self.author)
        self.announce("reopened", by)

    @verb
    def merge(
        self, method: Literal["merge", "squash", "rebase"] = "merge", *, by: str = "maintainer"
    ) -> str:
        """Merge whatever the checks say, as someone who may bypass them can."""
        if not self.is_open:
            raise ScenarioError("A closed pull request cannot be merged")
        sha = self.write_merged(method, self.base_tip, by)
        self.mark_merged(sha, by)
        self.repository.push(self.base, sha, by=by)
        return sha

    def write_merged(self, method: str, onto: str, by: str) -> str:
        repository = self.repository
        if method == "rebase":
            return repository.write_replayed(self.commits, onto, by)
        message = f"Merge pull request #{self.number} from {self.source.owner}/{self.branch}"
        merge = repository.write_merge(onto, self.head, f"{message}\n\n{self.title}", by)
        if method == "merge":
            return merge
        tree, subject = repository.objects.commit(merge).tree, f"{self.title} (#{self.number})"
        return repository.objects.write_commit(tree, [onto], subject, repository.signature(by))

    def mark_merged(self, sha: str, by: str) -> None:
        self.merge_commit, self.merged_by = sha, by
        self.repository.write_ref(f"refs/pull/{self.number}/merge", None)
        self.record("merged", by, commit_id=sha)
        self.close(by=by)

    @verb
    def rebuild_test_merge(self) -> None:
        base = self.base_sha = self.base_tip
        message = f"Merge {self.head} into {base}"
        try:
            self.merge_commit = self.repository.write_merge(base, self.head, message, "web-flow")
        except ConflictError:
            self.merge_commit = None
        self.repository.write_ref(f"refs/pull/{self.number}/head", self.head)
        self.repository.write_ref(f"refs/pull/{self.number}/merge", self.merge_commit)

    def follow_branch(self, by: str) -> None:
        before, self.head = self.head, self.source.tip(self.branch)
        self.rebuild_test_merge()
        if before not in self.repository.history.log(self.head):
            self.record("head_ref_force_pushed", by, commit_id=self.head)
        self.announce("synchronize", by, before=before, after=self.head)

    def trigger(self, event: str | None) -> Trigger:
        event = event or "pull_request"
        if event == "pull_request_target":
            ref, sha = HEADS + self.repository.default_branch, self.repository.tip()
        elif not event.startswith("pull_request"):
            return Trigger(
                event, self.head, HEADS + self.branch, self.head, self.branch, self.source
            )
        elif self.merge_commit is None:
            raise ScenarioError("GitHub starts no pull_request run while there is a conflict")
        else:
            ref, sha = f"refs/pull/{self.number}/merge", self.merge_commit
        payload = {"action": "synchronize", "number": self.number}
        payload["pull_request"] = payloads.pull_summary(self)
        return Trigger(event, sha, ref, self.head, self.branch, self.source, self.author, payload)

    def record(self, event: str, by: str, **details: object) -> None:
        self.events.append(TimelineEvent(self, by, event, details))

    def announce(self, action: str, by: str | None = None, **extra: object) -> None:
        self.updated_at = self.github.clock.stamp()
        body = {"action": action, "number": self.number, "pull_request": payloads.pull(self)}
        self.repository.emit("pull_request", body | extra, by or self.author)
