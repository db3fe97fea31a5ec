"""What people leave on a pull request: comments, reviews and timeline events."""

from __future__ import annotations

from typing import TYPE_CHECKING

from truegreen_simulator.payloads import pulls as payloads
from truegreen_simulator.payloads.accounts import Json
from truegreen_simulator.state.verbs import verb

if TYPE_CHECKING:
    from truegreen_simulator.state.pulls import PullRequest


class Remark:
    def __init__(self, pull: PullRequest, author: str) -> None:
        self.github = pull.github
        self.id = self.github.next_id()
        self.pull = pull
        self.author = author
        self.created_at = self.updated_at = pull.updated_at = self.github.clock.stamp()


class TimelineEvent(Remark):
    def __init__(self, pull: PullRequest, author: str, event: str, details: Json) -> None:
        super().__init__(pull, author)
        self.event = event
        self.details = details


class Comment(Remark):
    def __init__(self, pull: PullRequest, author: str, body: str) -> None:
        super().__init__(pull, author)
        self.body = body

    @verb
    def edit(self, body: str, *, by: str | None = None) -> None:
        """Anyone with write access can edit a comment, and it keeps its author."""
        changes = {"body": {"from": self.body}}
        self.body = body
        self.updated_at = self.pull.updated_at = self.github.clock.stamp()
        self.announce("edited", by, changes=changes)

    @verb
    def delete(self, *, by: str | None = None) -> None:
        self.pull.comments.remove(self)
        self.announce("deleted", by)

    def announce(self, action: str, by: str | None = None, **extra: object) -> None:
        body = {"issue": payloads.issue(self.pull), "comment": payloads.comment(self), **extra}
        self.pull.repository.emit("issue_comment", {"action": action, **body}, by or self.author)


class Review(Remark):
    def __init__(self, pull: PullRequest, author: str, state: str, body: str, commit: str) -> None:
        super().__init__(pull, author)
        self.state = state.upper()
        self.body = body
        self.commit = commit

    @verb
    def dismiss(self, *, by: str = "admin") -> None:
        dismissed = {"state": self.state.lower(), "review_id": self.id, "dismissal_message": None}
        self.state = "DISMISSED"
        self.pull.record("review_dismissed", by, dismissed_review=dismissed)
        self.announce("dismissed", by)

    def announce(self, action: str, by: str) -> None:
        # Webhooks write the state in lower case, and the REST API in upper case.
        review = payloads.review(self) | {"state": self.state.lower()}
        body = {
            "action": action,
            "review": review,
            "pull_request": payloads.pull_summary(self.pull),
        }
        self.pull.repository.emit("pull_request_review", body, by)
