"""Keeps the user's own settings away from the demo and from the commands that it starts."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

# These could name the user's database, repository or CI job, or a collector on the network.
_HIDDEN = ("TRUEGREEN_", "DBOS_", "OTEL_", "GIT_", "GITHUB_", "ACTIONS_", "RUNNER_")
_OWN = {"no_proxy": "*", "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


@contextmanager
def own_environment() -> Iterator[None]:
    kept = {name: value for name, value in os.environ.items() if not _is_hidden(name.upper())}
    with patch.dict(os.environ, kept | _OWN, clear=True):
        yield


def _is_hidden(name: str) -> bool:
    return name.startswith(_HIDDEN) or name.endswith("_PROXY")
