"""Finds the person's token, and says what to do when GitHub will not serve it."""

import os
import re
import subprocess
from dataclasses import dataclass, field
from math import ceil
from urllib.parse import urlsplit

from truegreen_app.github import errors
from truegreen_core.errors import TruegreenError

_VARIABLES = ("GH_TOKEN", "GITHUB_TOKEN")
_GH_SECONDS = 20
_NEEDS = "It needs the `repo` scope, or read access to Actions, Contents and Pull requests."


@dataclass(frozen=True)
class Token:
    value: str = field(repr=False)
    source: str


def host_of(api_url: str) -> str:
    """As its pages, and `gh`, name it."""
    return urlsplit(api_url).netloc.removeprefix("api.")


def find_token(api_url: str) -> Token:
    found = (Token(os.environ.get(name, "").strip(), name) for name in _VARIABLES)
    token = next((each for each in found if each.value), None) or _from_gh(host_of(api_url))
    if not token.value:
        raise TruegreenError(
            f"No GitHub token was found. Set GH_TOKEN, or run `gh auth login`. {_NEEDS}"
        )
    # The HTTP client would quote the header that it refuses.
    if not re.fullmatch(r"[!-~]+", token.value):
        raise TruegreenError(
            f"The token from {token.source} holds a space or another character that no token has."
            " Copy it again."
        )
    return token


def _from_gh(host: str) -> Token:
    command = ["gh", "auth", "token", "--hostname", host]
    try:
        value = subprocess.check_output(
            command, text=True, errors="replace", stderr=subprocess.DEVNULL, timeout=_GH_SECONDS
        )
    except (OSError, subprocess.SubprocessError):
        value = ""
    return Token(value.strip(), "`gh auth token`")


def explained(error: errors.GitHubError, token: Token, name: str) -> str:
    """`name` is what the person asked about."""
    match error:
        case errors.RateLimitedError():
            return (
                f"GitHub's rate limit for this token is reached. Run the same command in"
                f" {ceil(error.retry_after / 60)} min: it goes on from what it has read."
            )
        case errors.BadCredentialsError():
            return (
                f"GitHub does not accept the token from {token.source}: it has expired, was"
                " revoked or is mistyped. Set a new one in GH_TOKEN, or run `gh auth login`."
            )
        case errors.ForbiddenError():
            return f"The token from {token.source} may not read {name}. {_NEEDS} ({error})"
        case errors.NotFoundError():
            return (
                f"GitHub has no {name} that the token from {token.source} can see. Check the name."
                " For a private repository, check that the token covers it."
            )
        case _:
            return (
                f"{str(error).rstrip('.')}. Check the network and TRUEGREEN_GITHUB_API_URL,"
                " then try again."
            )
