"""Small files that the hook keeps in git's directory. Losing one loses no evidence."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from truegreen_action.git.repository import Repository

SESSIONS_REMEMBERED = 100


def read_state(repository: Repository, name: str) -> dict[str, Any]:
    try:
        state = json.loads(_path(repository, name).read_bytes())
    except (OSError, ValueError):
        return {}
    return state if isinstance(state, dict) else {}


def write_state(repository: Repository, name: str, state: dict[str, Any]) -> bool:
    """False if it could not be written."""
    path = _path(repository, name)
    draft = path.with_suffix(f".{os.getpid()}")
    with suppress(OSError):
        path.parent.mkdir(exist_ok=True)
        draft.write_text(json.dumps(state), encoding="ascii")
        draft.replace(path)
        return True
    return False


def _path(repository: Repository, name: str) -> Path:
    return repository.git_directory / "truegreen-hook" / f"{name}.json"
