"""The user's token for each App, in a file that only they can read."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from platformdirs import user_config_path
from pydantic import AwareDatetime, ConfigDict, Field, ValidationError

from truegreen_core.model import Frozen

_LOCK_SECONDS = 60


class Renewal(Frozen):
    """The refresh token goes only to the GitHub that issued it."""

    github_url: str
    client_id: str
    refresh_token: str = Field(repr=False)


class Credential(Frozen):
    model_config = ConfigDict(extra="ignore", hide_input_in_errors=True)

    app_url: str
    token: str = Field(repr=False)
    expires_at: AwareDatetime | None = None
    renewal: Renewal | None = None


def credential_path(app_url: str) -> Path:
    folder = os.environ.get("TRUEGREEN_CONFIG_DIR") or user_config_path("truegreen", False)
    return Path(folder) / "tokens" / f"{hashlib.sha256(app_url.encode()).hexdigest()[:32]}.json"


def load_credential(app_url: str) -> Credential | None:
    """A damaged file counts as none, since signing in again replaces it."""
    try:
        return Credential.model_validate_json(credential_path(app_url).read_bytes())
    except (FileNotFoundError, ValidationError):
        return None


def save_credential(credential: Credential) -> None:
    path = credential_path(credential.app_url)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A temporary file is its owner's alone from the start.
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
        draft.write(credential.model_dump_json().encode())
    Path(draft.name).replace(path)


def forget_credential(app_url: str) -> bool:
    """Says whether there was one."""
    try:
        credential_path(app_url).unlink()
    except FileNotFoundError:
        return False
    return True


@contextmanager
def renewing(app_url: str) -> Iterator[None]:
    """A refresh token works once, so processes refresh under a file lock."""
    with FileLock(credential_path(app_url).with_suffix(".lock"), timeout=_LOCK_SECONDS):
        yield
