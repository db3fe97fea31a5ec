"""Tags, deployments, and the answer to a deployment protection rule."""

from datetime import datetime
from itertools import islice

from truegreen_app.github.errors import NotFoundError
from truegreen_app.github.git import Pointer
from truegreen_app.github.replies import Reply
from truegreen_app.github.session import ApiSession, quoted

MAX_LISTED = 300
# One short of a full page, which the session cannot keep if it is the last.
_PAGE = 99
_MOST_TAGS = 3 * _PAGE
_MAX_NESTED_TAGS = 5


class _Object(Pointer):
    type: str


class _Naming(Reply):
    """A ref, or an annotated tag."""

    object: _Object


class _Tag(Reply):
    name: str
    commit: Pointer


class Deployment(Reply):
    id: int
    sha: str
    environment: str
    created_at: datetime


class Releases:
    def __init__(self, session: ApiSession, root: str) -> None:
        self._session = session
        self._root = root

    def tagged_commit(self, tag: str) -> str | None:
        """None if there is no such tag, or if it names something other than a commit."""
        try:
            named = self._named(f"ref/tags/{quoted(tag)}")
            for _ in range(_MAX_NESTED_TAGS):
                if named.type == "tag":
                    named = self._named(f"tags/{quoted(named.sha)}")
        except NotFoundError:
            return None
        return named.sha if named.type == "commit" else None

    def tags(self) -> dict[str, str]:
        """The commits of the first tags in GitHub's order, which has the highest version first."""
        listed = islice(self._session.pages(f"{self._root}/tags", _Tag, per_page=_PAGE), _MOST_TAGS)
        return {tag.name: tag.commit.sha for tag in listed}

    def deployments_of(self, commit: str) -> list[Deployment]:
        """The newest, oldest first."""
        listed = self._session.pages(f"{self._root}/deployments", Deployment, sha=commit)
        return sorted(islice(listed, MAX_LISTED), key=lambda each: each.id)

    def answer(self, run_id: int, environment: str, comment: str, state: str | None = None) -> None:
        """With no `state` it is a progress note."""
        body = {"environment_name": environment, "comment": comment}
        path = f"{self._root}/actions/runs/{run_id}/deployment_protection_rule"
        self._session.send("POST", path, body | ({"state": state} if state else {}))

    def _named(self, path: str) -> _Object:
        return self._session.get(f"{self._root}/git/{path}", _Naming).object
