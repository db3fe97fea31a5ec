"""Takes an admin from the one-time link to stored credentials."""

import json
import re
import secrets
import tempfile
import threading
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from ipaddress import ip_address
from os import fsync
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import SecretStr

from truegreen_app.admin.setup.manifest import app_manifest
from truegreen_app.github.client import GitHubApp
from truegreen_app.github.registration import RegisteredApp, convert_manifest
from truegreen_app.settings import Credentials, Settings
from truegreen_core.errors import TruegreenError

_ACCOUNT_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}")


class SetupError(TruegreenError):
    """Something that the admin can put right."""


class FieldError(SetupError):
    """A mistake in one field of the form."""

    def __init__(self, field: str, text: str) -> None:
        super().__init__(text)
        self.field = field


@dataclass(frozen=True)
class Proposal:
    """The form that the admin's browser posts to GitHub."""

    action: str
    manifest: str
    webhook_url: str


class Registration:
    """Its secrets last as long as the process, and open nothing once there are credentials."""

    def __init__(
        self,
        settings: Settings,
        credentials: Callable[[], Credentials | None],
        use_credentials: Callable[[Credentials], None],
    ) -> None:
        self.settings = settings
        self.credentials = credentials
        self.token = secrets.token_urlsafe(32)
        # GitHub sees the state, so it is not the token.
        self._state = secrets.token_urlsafe(32)
        self._use_credentials = use_credentials
        self._lock = threading.Lock()

    def link(self, local_url: str) -> str:
        return f"{self.settings.public_url or local_url}/setup?token={self.token}"

    def admits(self, unverified_token: str) -> bool:
        return secrets.compare_digest(unverified_token.encode(), self.token.encode())

    def issued(self, unverified_state: str) -> bool:
        return secrets.compare_digest(unverified_state.encode(), self._state.encode())

    def propose(self, organisation: str, address: str, browser_url: str) -> Proposal:
        organisation = organisation.strip().removeprefix("@")
        if organisation and not _ACCOUNT_NAME.fullmatch(organisation):
            raise FieldError(
                "organisation",
                "Give the organisation's name as it stands in its address on GitHub.",
            )
        public_url = self._public_url(address)
        # GitHub gives the secrets only once, so find out now whether they can be kept.
        _check_writable(self.settings.credentials_file.parent)
        manifest = app_manifest(public_url, self.settings.public_url or browser_url)
        owner = f"/organizations/{organisation}" if organisation else ""
        return Proposal(
            action=f"{self.settings.github_url}{owner}/settings/apps/new?state={self._state}",
            manifest=json.dumps(manifest),
            webhook_url=manifest["hook_attributes"]["url"],
        )

    def complete(self, code: str) -> RegisteredApp:
        with self._lock:
            if self.credentials():
                raise SetupError("This service has an App already.")
            app = convert_manifest(self.settings.github_api_url, code)
            credentials = Credentials(
                app_id=app.id,
                private_key=app.pem,
                webhook_secret=app.webhook_secret or SecretStr(secrets.token_hex(32)),
                client_id=app.client_id,
                client_secret=app.client_secret,
            )
            store_credentials(self.settings.credentials_file, credentials)
            self._use_credentials(credentials)
            if not app.webhook_secret:
                self._give_github_the_secret(credentials)
            return app

    def _public_url(self, address: str) -> str:
        url = self.settings.public_url or address.strip().rstrip("/").removesuffix("/webhook")
        if not _is_web_address(url):
            raise FieldError(
                "address", "Give the service's address, such as https://truegreen.example.com."
            )
        if is_local(url) and not is_local(self.settings.github_url):
            raise FieldError(
                "address",
                f"GitHub cannot send webhooks to {url}. Give the service an address that GitHub "
                "can reach, or use a tunnel's, and set TRUEGREEN_PUBLIC_URL to it.",
            )
        return url

    def _give_github_the_secret(self, credentials: Credentials) -> None:
        key = credentials.private_key.get_secret_value()
        with closing(GitHubApp(credentials.app_id, key, self.settings.github_api_url)) as github:
            github.set_webhook_secret(credentials.webhook_secret.get_secret_value())


def is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    is_plain = not (parts.query or parts.fragment or parts.username or " " in url)
    return parts.scheme in ("http", "https") and bool(parts.hostname) and is_plain


def store_credentials(path: Path, credentials: Credentials) -> None:
    """The file appears whole, and is never readable by anyone but its owner."""
    text = json.dumps(credentials.model_dump(), default=SecretStr.get_secret_value, indent=2)
    try:
        with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
            draft.write(text + "\n")
            draft.flush()
            fsync(draft.fileno())
        Path(draft.name).replace(path)
    except OSError as error:
        raise SetupError(
            f"The App is registered, but {path} cannot be written: {error.strerror}. "
            "Mend that, delete the App in GitHub's developer settings, and open the link again."
        ) from error


def _check_writable(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise SetupError(
            f"The credentials could not be kept in {folder}: {error.strerror}. "
            "Make that folder writable, or set TRUEGREEN_DATA_DIR to another."
        ) from error
