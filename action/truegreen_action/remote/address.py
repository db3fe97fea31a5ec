"""Which App and which repository a checkout belongs to. It loads no network code."""

import os
import re
from pathlib import Path

from truegreen_action.git.repository import Repository, run_git
from truegreen_core.errors import TruegreenError

URL_VARIABLE = "TRUEGREEN_APP_URL"
OFFLINE_VARIABLE = "TRUEGREEN_OFFLINE"
URL_SETTING = "truegreen.url"
REPOSITORY_SETTING = "truegreen.repository"

_NAME = r"[\w-]+/(?!\.\.?(?:\.git)?/?$)[\w.-]+?"
# https://HOST/…, ssh://USER@HOST:PORT/… or USER@HOST:…
_REMOTE = re.compile(
    rf"(?:(?:https?|ssh|git)://[^/]+/|[^/:]{{2,}}:/?)({_NAME})(?:\.git)?/?", re.ASCII
)


class NotConfiguredError(TruegreenError):
    """The checkout's settings do not say where to send anything."""


def app_address(repository: Repository | None) -> str | None:
    """None means that sync is off."""
    if address := os.environ.get(URL_VARIABLE, "").strip():
        return address
    return _setting(repository, URL_SETTING) if repository else None


def is_offline() -> bool:
    """Whether planning is to leave the App out, as with `--offline`."""
    return os.environ.get(OFFLINE_VARIABLE, "") not in ("", "0")


def repository_name(repository: Repository) -> str:
    """`owner/name` on GitHub."""
    remedy = f"Run `git config {REPOSITORY_SETTING} OWNER/NAME`."
    if name := _setting(repository, REPOSITORY_SETTING):
        if not re.fullmatch(_NAME, name, re.ASCII):
            raise NotConfiguredError(f"{REPOSITORY_SETTING} is not a repository's name. {remedy}")
        return name
    remotes = (repository.ask("remote") or "").split()
    remote = remotes[0] if len(remotes) == 1 else "origin"
    # The address may hold a password, so no message repeats it.
    found = _REMOTE.fullmatch(repository.ask("remote", "get-url", "--", remote) or "")
    if found is None:
        raise NotConfiguredError(f"No remote `{remote}` names a repository on GitHub. {remedy}")
    return found[1]


def _setting(repository: Repository, name: str) -> str | None:
    answer = repository.ask("config", "--null", "--show-scope", "--show-origin", "--get", name)
    if answer is None:
        return None
    scope, origin, value, _ = answer.split("\0")
    file = (repository.root / origin.removeprefix("file:")).resolve()
    if scope in ("local", "worktree") and _is_tracked(repository, file):
        # Whoever can change that file could otherwise choose where the ledger and a token go.
        raise NotConfiguredError(
            f"{name} comes from {file}, a tracked file that git's configuration includes. "
            f"Remove it there, and set it with `git config {name}`."
        )
    return value.strip() or None


def _is_tracked(repository: Repository, file: Path) -> bool:
    if file.is_relative_to(repository.common_directory):
        return False
    return run_git(file.parent, "ls-files", "--error-unmatch", "--", file.name).returncode == 0
