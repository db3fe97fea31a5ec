"""How pull requests ended, and the commits that branches gained."""

from collections.abc import Iterator

from truegreen_app.github.git import COMPARE_FILE_LIMIT, Pointer
from truegreen_app.github.pulls import Pull
from truegreen_app.github.replies import Reply, User
from truegreen_app.github.session import PAGE_SIZE, ApiSession, quoted

_RECENT_PULLS = 30


class EndedPull(Pull):
    """A list leaves out the figures and `merged_by`."""

    merged_by: User | None = None
    merge_commit_sha: str | None = None  # a test merge, until it is merged
    changed_files: int | None = None
    additions: int | None = None
    deletions: int | None = None


class _Content(Reply):
    message: str = ""


class ListedCommit(Reply):
    sha: str
    commit: _Content
    parents: tuple[Pointer, ...] = ()

    @property
    def message(self) -> str:
        return self.commit.message.strip()


class _CountedFile(Reply):
    additions: int = 0
    deletions: int = 0


class Span(Reply):
    """From one commit to another. `commits` holds only the oldest."""

    status: str
    total_commits: int
    commits: tuple[ListedCommit, ...] = ()
    files: tuple[_CountedFile, ...] | None = None

    @property
    def all_files(self) -> tuple[_CountedFile, ...] | None:
        return None if len(self.files or ()) >= COMPARE_FILE_LIMIT else self.files

    @property
    def only_adds(self) -> bool:
        return self.status in ("ahead", "identical")


class Landings:
    def __init__(self, session: ApiSession, root: str) -> None:
        self._session = session
        self._root = root

    def pull(self, number: int) -> EndedPull:
        return self._session.get(f"{self._root}/pulls/{number}", EndedPull)

    def recent_pulls(self, state: str) -> Iterator[EndedPull]:
        """The latest to be updated first. Pages load on demand."""
        order = {"sort": "updated", "direction": "desc"}
        path = f"{self._root}/pulls"
        return self._session.pages(
            path, EndedPull, None, state=state, per_page=_RECENT_PULLS, **order
        )

    def pulls_with(self, sha: str) -> list[EndedPull]:
        return list(self._session.pages(f"{self._root}/commits/{quoted(sha)}/pulls", EndedPull))

    def commits_of(self, number: int) -> list[ListedCommit]:
        """The oldest 250."""
        return list(self._session.pages(f"{self._root}/pulls/{number}/commits", ListedCommit))

    def log(self, sha: str) -> Iterator[ListedCommit]:
        return self._session.pages(f"{self._root}/commits", ListedCommit, sha=sha)

    def span(self, base_sha: str, head_sha: str, page: int = 1) -> Span:
        path = f"{self._root}/compare/{quoted(base_sha)}...{quoted(head_sha)}"
        return self._session.get_once(path, Span, per_page=PAGE_SIZE, page=page)

    def whole_span(self, base_sha: str, head_sha: str) -> Span:
        """With every commit."""
        span = self.span(base_sha, head_sha)
        pages = range(2, -(-span.total_commits // PAGE_SIZE) + 1)
        more = (each for page in pages for each in self.span(base_sha, head_sha, page).commits)
        return span.model_copy(update={"commits": (*span.commits, *more)})
