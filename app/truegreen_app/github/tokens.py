"""An installation's access token, minted by one thread at a time."""

import threading
import time

from truegreen_app.github.errors import ForbiddenError, InstallationError, NotFoundError
from truegreen_app.github.replies import Reply
from truegreen_app.github.session import ApiSession

# A token lasts an hour. Counting from the mint does not depend on the two clocks agreeing.
USE_FOR_SECONDS = 55 * 60


class _Token(Reply):
    token: str


class InstallationTokens:
    def __init__(self, app_session: ApiSession, installation_id: int) -> None:
        self._app_session = app_session
        self._installation_id = installation_id
        self._token: str | None = None
        self._renew_at = 0.0
        self._lock = threading.Lock()

    def __call__(self, refused: str | None) -> str:
        with self._lock:
            if self._token is None or self._token == refused or time.monotonic() > self._renew_at:
                self._token = None
                self._token = self._mint()
                self._renew_at = time.monotonic() + USE_FOR_SECONDS
            return self._token

    def _mint(self) -> str:
        path = f"app/installations/{self._installation_id}/access_tokens"
        try:
            return self._app_session.write("POST", path, _Token, {}).token
        except (NotFoundError, ForbiddenError) as error:
            # The caller must not take this for a missing file or a deleted run.
            raise InstallationError(
                f"The App cannot act as installation {self._installation_id}. {error}", error.status
            ) from error
