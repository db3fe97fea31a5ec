"""The entry to GitHub: the App, and a client for each repository that it is installed on."""

import threading

from pydantic import Field

from truegreen_app.github.access import Access
from truegreen_app.github.actions import Actions
from truegreen_app.github.artifacts import Artifacts
from truegreen_app.github.cache import Memo, SizedCache
from truegreen_app.github.checks import Checks
from truegreen_app.github.deliveries import Deliveries
from truegreen_app.github.git import Git
from truegreen_app.github.landings import Landings
from truegreen_app.github.limits import Waits
from truegreen_app.github.pulls import Pulls
from truegreen_app.github.releases import Releases
from truegreen_app.github.replies import Reply, RepositoryReply
from truegreen_app.github.session import ApiSession, quoted
from truegreen_app.github.shared_policies import SharedPolicies
from truegreen_app.github.tokens import InstallationTokens
from truegreen_app.github.users import UserClient
from truegreen_app.github.wire import TIMEOUT_SECONDS, Observer, Wire

REPLY_CACHE_BYTES = 16 * 2**20
GIT_CACHE_BYTES = 16 * 2**20


class App(Reply):
    id: int
    slug: str = ""
    name: str = ""
    html_url: str = ""
    permissions: dict[str, str] = Field(default_factory=dict)
    events: tuple[str, ...] = ()


class WebhookConfig(Reply):
    url: str = ""
    secret: str | None = None  # masked, and absent when none is set
    insecure_ssl: str | int = "0"


class Delivery(Reply):
    event: str = ""
    status: str = ""
    status_code: int = 0


class _Account(Reply):
    login: str = ""  # an enterprise has none


class Installation(Reply):
    id: int
    account: _Account | None = None
    html_url: str = ""
    permissions: dict[str, str] = Field(default_factory=dict)
    events: tuple[str, ...] = ()
    suspended_at: str | None = None

    @property
    def login(self) -> str:
        return self.account.login if self.account else ""


class RepositoryClient:
    """Cheap to make: tokens, connections and caches belong to the `GitHubApp`."""

    def __init__(self, session: ApiSession, repository_id: int, full_name: str, memo: Memo) -> None:
        self.id = repository_id
        self.full_name = full_name
        self.memo = memo
        self._session = session
        root = f"repos/{quoted(full_name)}"
        self.git = Git(session, root, memo)
        self.pulls = Pulls(session, root)
        self.actions = Actions(session, root)
        self.artifacts = Artifacts(session, root)
        self.checks = Checks(session, root)
        self.landings = Landings(session, root)
        self.access = Access(session, root)
        self.releases = Releases(session, root)
        self.shared = SharedPolicies(session, full_name)

    def describe(self, full_name: str | None = None) -> RepositoryReply:
        """This repository, or another one as this installation sees it."""
        return self._session.get(f"repos/{quoted(full_name or self.full_name)}", RepositoryReply)


class GitHubApp:
    """One for the process; safe to share between threads."""

    def __init__(
        self,
        app_id: int,
        private_key: str,
        api_url: str,
        *,
        observer: Observer | None = None,
        timeout: float = TIMEOUT_SECONDS,
        waits: Waits | None = None,
    ) -> None:
        self.app_id = app_id
        self._waits = waits
        self._wire = Wire(api_url, observer, timeout)
        self._replies = SizedCache(REPLY_CACHE_BYTES)
        self._git_objects = SizedCache(GIT_CACHE_BYTES)
        self._as_app = ApiSession(
            self._wire,
            lambda _refused: self._wire.app_jwt(app_id, private_key),
            self._replies,
            waits=waits,
        )
        self.deliveries = Deliveries(self._as_app)
        self._sessions: dict[int, ApiSession] = {}
        self._lock = threading.Lock()

    def close(self) -> None:
        self._wire.close()

    def reach_issuer(self, issuer: str) -> None:
        self._wire.reach("the OIDC issuer", f"{issuer}/.well-known/openid-configuration")

    def describe(self) -> App:
        return self._as_app.get("app", App)

    def webhook_config(self) -> WebhookConfig:
        return self._as_app.get("app/hook/config", WebhookConfig)

    def set_webhook_secret(self, secret: str) -> None:
        self._as_app.send("PATCH", "app/hook/config", {"secret": secret})

    def latest_delivery(self) -> Delivery | None:
        return next(self._as_app.pages("app/hook/deliveries", Delivery, per_page=1), None)

    def installations(self) -> list[Installation]:
        return list(self._as_app.pages("app/installations", Installation))

    def installation_on(self, full_name: str) -> Installation:
        return self._as_app.get(f"repos/{quoted(full_name)}/installation", Installation)

    def repositories(self, installation_id: int) -> list[RepositoryReply]:
        session = self._as_installation(installation_id)
        return list(session.pages("installation/repositories", RepositoryReply, "repositories"))

    def repository_named(self, installation_id: int, full_name: str) -> RepositoryReply:
        session = self._as_installation(installation_id)
        return session.get(f"repos/{quoted(full_name)}", RepositoryReply)

    def repository(
        self, installation_id: int, repository_id: int, full_name: str
    ) -> RepositoryClient:
        memo = Memo(self._git_objects, repository_id)
        session = self._as_installation(installation_id)
        return RepositoryClient(session, repository_id, full_name, memo)

    def as_user(self, token: str) -> UserClient:
        """It shares no cache, so one person's replies never reach another."""
        return UserClient(ApiSession(self._wire, lambda _refused: token))

    def _as_installation(self, installation_id: int) -> ApiSession:
        with self._lock:
            if installation_id not in self._sessions:
                tokens = InstallationTokens(self._as_app, installation_id)
                self._sessions[installation_id] = ApiSession(
                    self._wire, tokens, self._replies, installation_id, self._waits
                )
            return self._sessions[installation_id]
