"""Everything that one simulated GitHub holds. It knows nothing of the server that serves it."""

import itertools
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from truegreen_simulator import lag
from truegreen_simulator.clock import Clock
from truegreen_simulator.faults import CallLog, Faults
from truegreen_simulator.git.objects import Files
from truegreen_simulator.payloads import accounts as payloads
from truegreen_simulator.state.apps import Account, App, Installation
from truegreen_simulator.state.grants import Grants
from truegreen_simulator.state.oidc import Issuer
from truegreen_simulator.state.repository import Repository
from truegreen_simulator.state.tokens import HOUR, Budget, Caller, Tokens
from truegreen_simulator.state.webhooks import Webhooks


class World:
    def __init__(self, port: int) -> None:
        self.lock = threading.RLock()
        self.clock = Clock()
        self.app = App()
        self.faults = Faults()
        self.calls = CallLog()
        self.tokens = Tokens(self.clock)
        self.webhooks = Webhooks(self)
        self.oidc = Issuer(self)
        self.grants = Grants(self)
        self.accounts: dict[str, Account] = {}
        self.teams: dict[str, list[str]] = {}  # the logins in each "org/slug"
        self.installations: dict[int, Installation] = {}
        self.repositories: dict[int, Repository] = {}
        # Every name that a repository has had, so that old ones redirect.
        self.repository_ids: dict[str, int] = {}
        self.snapshots: dict[int, Repository] = {}
        self.lagging_paths = lag.paths_of(())
        self.tree_limit = 100_000
        self.jobs_page_limit = 89  # a page with more jobs is answered with 502
        # Past 32 bits, like GitHub's ids, and never shared between two kinds of thing.
        self._ids = itertools.count(5_000_000_001)
        self._temporary = tempfile.TemporaryDirectory(prefix="github-simulator-")
        self.folder = Path(self._temporary.name)
        self.url = f"http://127.0.0.1:{port}"
        self.api_url = f"{self.url}/api/v3"
        self.oidc_issuer = f"{self.url}/_services/token"

    def close(self) -> None:
        self.webhooks.close()
        self._temporary.cleanup()

    def next_id(self) -> int:
        return next(self._ids)

    def account(self, login: str, kind: str = "User") -> Account:
        """The account of this name, which exists from its first mention."""
        with self.lock:
            if login not in self.accounts:
                kind = "Bot" if login.endswith("[bot]") else kind
                self.accounts[login] = Account(self.next_id(), login, kind)
            return self.accounts[login]

    def create_repository(
        self,
        full_name: str,
        files: Files | None = None,
        *,
        private: bool = False,
        installed: bool = True,
        default_branch: str = "main",
    ) -> Repository:
        """A repository with one commit, and the App installed unless told otherwise."""
        with self.webhooks.after_change():
            self.account(full_name.partition("/")[0], "Organization")
            repository = Repository(self, full_name, private=private, default_branch=default_branch)
            repository.commit(default_branch, files or {"README.md": full_name}, "First commit")
            if installed:
                repository.install()
        return repository

    def installation_token(self, installation: Installation) -> str:
        caller = Caller(
            "installation", self.app.login, installation, dict(installation.permissions)
        )
        with self.lock:
            return self.tokens.issue(f"ghs_{self.app.id}_", caller, HOUR)

    def user_token(self, login: str, *, personal: bool = False) -> str:
        """A token from signing in to the App, or a personal one, which the App does not limit."""
        with self.lock:
            self.account(login)
            if personal:
                return self.tokens.issue("ghp_", Caller("personal", login), 365 * 24 * HOUR)
            return self.tokens.issue("ghu_", Caller("user", login), 8 * HOUR)

    def revoke_authorization(self, login: str) -> None:
        with self.webhooks.after_change():
            self.tokens.revoke(login)
            body = {"action": "revoked", "sender": payloads.user(self, login)}
            self.webhooks.emit("github_app_authorization", body)

    def budget(self, installation: Installation) -> Budget:
        """An installation's primary rate limit; `limit` and `used` may be set."""
        with self.lock:
            return self.tokens.budget(Caller("installation", installation=installation))

    def freeze(self, *lists: str) -> None:
        """Answer reads, or only those of these lists, from the present state until `thaw`."""
        with self.lock:
            self.lagging_paths = lag.paths_of(lists)
            self.snapshots = {key: each.snapshot() for key, each in self.repositories.items()}
            if "check_runs" in lists:
                for snapshot in self.snapshots.values():
                    snapshot.checks.freeze_others()

    def thaw(self) -> None:
        self.snapshots = {}

    @contextmanager
    def lagging(self, *lists: str) -> Iterator[None]:
        self.freeze(*lists)
        try:
            yield
        finally:
            self.thaw()
