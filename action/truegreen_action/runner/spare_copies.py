"""Where a clone keeps the policies that it has fetched. It loads no policy code."""

import os
from contextlib import suppress
from pathlib import Path

from truegreen_action.git.repository import Repository

ORGANISATION_VARIABLE = "TRUEGREEN_ORG_POLICY"


def organisation_copy(repository: Repository) -> Path:
    return repository.common_directory / "truegreen" / "parents" / "organisation"


def keep(copy: Path, content: bytes) -> None:
    with suppress(OSError):  # it is only a spare
        copy.parent.mkdir(parents=True, exist_ok=True)
        draft = copy.with_suffix(f".{os.getpid()}")
        draft.write_bytes(content)
        draft.replace(copy)
