"""Finds the policy's file without the loader, which takes long to import."""

from collections.abc import Callable
from pathlib import Path

from truegreen_action.git.sparse import left_out

PARENT_POLICY_VARIABLE = "TRUEGREEN_PARENT_POLICY"
# The loader's own list. A test keeps the two equal.
POLICY_PATHS = (".github/truegreen.yml", ".github/truegreen.yaml")

PolicyFile = tuple[str, bytes]  # its path and its content


def find_policy_file(read: Callable[[str], bytes | None]) -> PolicyFile | None:
    return next(((path, text) for path in POLICY_PATHS if (text := read(path)) is not None), None)


def policy_file_in(root: Path) -> PolicyFile | None:
    on_disk = find_policy_file(
        lambda path: (root / path).read_bytes() if (root / path).exists() else None
    )
    return on_disk or find_policy_file(left_out(root, *POLICY_PATHS).get)
