"""The real service and a simulated GitHub, on loopback and in a temporary folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import SecretStr

from truegreen_app.service.service import Service
from truegreen_app.settings import Credentials, Settings
from truegreen_app.web.auth.web_flow import CALLBACK_PATH
from truegreen_app.web.server import WebServer
from truegreen_core.verdict.check_run import CHECK_NAME
from truegreen_simulator.git.objects import Files
from truegreen_simulator.github import GitHub
from truegreen_simulator.state.repository import Repository

OWNER = "example"


@dataclass(frozen=True)
class Stage:
    github: GitHub
    service: Service
    folder: Path

    def repository(self, name: str, files: Files) -> Repository:
        """A new repository that has the App installed and requires its check."""
        repository = self.github.create_repository(f"{OWNER}/{name}", files)
        repository.rules.require(CHECK_NAME, app_id=self.github.app.id)
        self.settle()
        return repository

    def settle(self) -> None:
        """Wait until no webhook is on its way and the service has nothing left to do."""
        webhooks, delivered = self.github.webhooks, None
        while delivered != len(webhooks.deliveries):
            delivered = len(webhooks.deliveries)
            self.service.drain()
            webhooks.drain()

    def let_pass(self, seconds: float) -> None:
        self.settle()
        self.github.clock.advance(seconds)


@contextmanager
def open_stage(*, port: int = 0, in_the_past: timedelta = timedelta()) -> Iterator[Stage]:
    """Everything is removed on leaving. Until then the service answers at its `public_url`."""
    with TemporaryDirectory(prefix="truegreen-demo-") as name, GitHub() as github:
        folder = Path(name)
        github.clock.advance(-in_the_past.total_seconds())
        with (
            Service(_settings(github, folder), clock=github.clock.now) as service,
            WebServer(service, port=port) as web,
        ):
            service.settings.public_url = web.url
            service.use_credentials(_credentials(github))
            github.app.webhook_url = f"{web.url}/webhook"
            github.app.callback_urls = [web.url + CALLBACK_PATH]
            yield Stage(github, service, folder)


def _settings(github: GitHub, folder: Path) -> Settings:
    return Settings(
        data_dir=folder,
        database_url=f"sqlite:///{folder / 'truegreen.db'}",
        github_url=github.url,
        github_api_url=github.api_url,
        oidc_issuer=github.oidc_issuer,
    )


def _credentials(github: GitHub) -> Credentials:
    app = github.app
    return Credentials(
        app_id=app.id,
        private_key=SecretStr(app.private_key),
        webhook_secret=SecretStr(app.webhook_secret),
        client_id=app.client_id,
        client_secret=SecretStr(app.client_secret),
    )
