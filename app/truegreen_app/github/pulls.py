"""Pull requests, with their history, reviews and comments."""

from datetime import datetime

from truegreen_app.github.replies import Reply, RepositoryReply, User, login_of
from truegreen_app.github.session import ApiSession


class Side(Reply):
    ref: str
    sha: str  # on the base side this is neither the tip nor the merge base
    repo: RepositoryReply | None = None  # None once a fork is deleted


class _StackBase(Reply):
    ref: str


class _Stack(Reply):
    base: _StackBase | None = None


class Pull(Reply):
    number: int
    state: str
    title: str = ""
    html_url: str = ""
    user: User | None = None
    draft: bool = False
    head: Side
    base: Side
    stack: _Stack | None = None
    mergeable: bool | None = None  # None in lists, and while GitHub works it out
    created_at: datetime
    updated_at: datetime | None = None
    closed_at: datetime | None = None
    merged_at: datetime | None = None

    @property
    def is_open(self) -> bool:
        return self.state == "open"

    @property
    def author(self) -> str:
        return login_of(self.user)

    @property
    def stack_base_ref(self) -> str | None:
        return self.stack.base.ref if self.stack and self.stack.base else None


class TimelineEvent(Reply):
    event: str = ""
    actor: User | None = None
    commit_id: str | None = None
    body: str | None = None  # of a comment
    created_at: datetime | None = None


class Review(Reply):
    id: int
    user: User | None = None
    state: str
    commit_id: str | None = None
    submitted_at: datetime | None = None


class Comment(Reply):
    id: int
    user: User | None = None
    body: str | None = None
    created_at: datetime
    updated_at: datetime | None = None


class Pulls:
    def __init__(self, session: ApiSession, root: str) -> None:
        self._session = session
        self._root = root

    def get(self, number: int) -> Pull:
        return self._session.get(f"{self._root}/pulls/{number}", Pull)

    def list_open(self) -> list[Pull]:
        return list(self._session.pages(f"{self._root}/pulls", Pull, state="open"))

    def from_branch(self, owner: str, branch: str) -> list[Pull]:
        """Open and closed."""
        path = f"{self._root}/pulls"
        return list(self._session.pages(path, Pull, state="all", head=f"{owner}:{branch}"))

    def timeline(self, number: int) -> list[TimelineEvent]:
        return list(self._session.pages(f"{self._root}/issues/{number}/timeline", TimelineEvent))

    def reviews(self, number: int) -> list[Review]:
        """Oldest first."""
        return list(self._session.pages(f"{self._root}/pulls/{number}/reviews", Review))

    def comments(self, number: int) -> list[Comment]:
        """Oldest first."""
        return list(self._session.pages(f"{self._root}/issues/{number}/comments", Comment))
