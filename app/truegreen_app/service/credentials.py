"""Puts changed credentials to use while the service runs."""

import signal
import threading
from contextlib import closing
from typing import Self

import structlog

from truegreen_app.github.client import GitHubApp
from truegreen_app.github.errors import BadCredentialsError, GitHubError
from truegreen_app.service.service import Service
from truegreen_app.settings import Credentials, SettingsError, load_credentials
from truegreen_app.store.conflicts import is_outage

log = structlog.get_logger()

REREAD_SECONDS = 5.0


class Rotation:
    """Rereads the credentials' files every few seconds, and at once on SIGHUP."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._complaint = ""
        self._refused: Credentials | None = None
        self._is_stopping = False
        self._wanted = threading.Event()
        self._thread = threading.Thread(target=self._keep_reading, name="rotation", daemon=True)

    def __enter__(self) -> Self:
        if hasattr(signal, "SIGHUP"):
            signal.signal(signal.SIGHUP, lambda *_: self._wanted.set())
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_stopping = True
        self._wanted.set()
        self._thread.join()

    def _keep_reading(self) -> None:
        while True:
            if self._wanted.wait(REREAD_SECONDS):
                self._wanted.clear()
                self._complaint, self._refused = "", None
            if self._is_stopping:
                return
            try:
                self._reread()
                self._complaint = ""
            except SettingsError as error:
                if str(error) != self._complaint:
                    log.error("the former credentials stay in use", cause=str(error))
                self._complaint = str(error)
            except Exception as error:
                if not is_outage(error):  # which only holds up the sweep that follows a change
                    log.exception("cannot change the credentials")

    def _reread(self) -> None:
        found, current = load_credentials(self._service.settings), self._service.credentials
        if found is None or found in (current, self._refused):
            return
        if current and (cause := self._why_unusable(found, current)):
            self._refused = found
            raise SettingsError(cause)
        self._service.use_credentials(found)
        changed = [name for name, value in found if value != getattr(current, name, None)]
        log.info("credentials changed", changed=changed)

    def _why_unusable(self, found: Credentials, current: Credentials) -> str | None:
        if found.app_id != current.app_id:
            return "They are another App's. Restart the service to change the App."
        if found.private_key == current.private_key:
            return None
        key, api_url = found.private_key.get_secret_value(), self._service.settings.github_api_url
        try:
            with closing(GitHubApp(found.app_id, key, api_url)) as github:
                github.describe()
        except BadCredentialsError:
            return "GitHub refuses the new private key. Correct it, or send SIGHUP to try it again."
        except GitHubError as error:
            raise SettingsError(f"The new private key cannot be tried yet. {error}") from None
        return None
