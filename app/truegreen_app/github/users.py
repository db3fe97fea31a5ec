"""What GitHub tells a person's own token about them."""

from truegreen_app.github.replies import Identified, Reply, RepositoryReply
from truegreen_app.github.session import ApiSession, quoted


class Account(Reply):
    id: int
    login: str


class _Abilities(Reply):
    admin: bool = False
    push: bool = False


class VisibleRepository(RepositoryReply):
    permissions: _Abilities = _Abilities()

    @property
    def permission(self) -> str:
        """One of admin, write and read."""
        if self.permissions.admin:
            return "admin"
        return "write" if self.permissions.push else "read"


class _Installation(Identified):
    suspended_at: str | None = None


class UserClient:
    def __init__(self, session: ApiSession) -> None:
        self._session = session

    def account(self) -> Account:
        return self._session.get_once("user", Account)

    def repository_ids(self) -> frozenset[int]:
        """Those that have the App and grant the user access. Being public does not list one."""
        pages = self._session.pages
        return frozenset(
            repository.id
            for installation in pages("user/installations", _Installation, "installations")
            if not installation.suspended_at
            for repository in pages(
                f"user/installations/{installation.id}/repositories", Identified, "repositories"
            )
        )

    def repository(self, full_name: str) -> VisibleRepository:
        """A former name leads to the repository that now has it."""
        return self._session.get_once(f"repos/{quoted(full_name)}", VisibleRepository)
