"""Keeps the user's own settings away from the demo and from the commands that it starts."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

# These could name the user's database, repository or CI job, or a collector on the network.
_HIDDEN = ("TRUEGREEN_", "DBOS_", "OTEL_", "GIT_", "GITHUB_", "ACTIONS_", "RUNNER_")
_OWN = {"no_proxy": "*", "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


@contextmanager
def own_environment() -> Iterator[None]:
    users = dict(os.environ)
    kept = {name: value for name, value in users.items() if not _is_hidden(name.upper())}
    _replace_environment(kept | _OWN)
    try:
        yield
    finally:
        _replace_environment(users)


def _is_hidden(name: str) -> bool:
    return name.startswith(_HIDDEN) or name.endswith("_PROXY")


def _replace_environment(variables: dict[str, str]) -> None:
    os.environ.clear()
    os.environ.update(variables)
