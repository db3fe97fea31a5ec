"""The checks' commands, kept in git's directory because the policy takes long to load."""

import hashlib
import os
from pathlib import Path

from truegreen_action.agents.matching import Catalogue, catalogue_of
from truegreen_action.agents.state import read_state, write_state
from truegreen_action.git.repository import Repository
from truegreen_action.runner.policy_file import PARENT_POLICY_VARIABLE, policy_file_in
from truegreen_action.runner.spare_copies import ORGANISATION_VARIABLE, organisation_copy
from truegreen_core.errors import InvalidFileError, TruegreenError

_STATE = "catalogue-1"


def cached_catalogue(repository: Repository) -> Catalogue:
    """Raises TruegreenError for a broken policy, which is remembered like a sound one."""
    file = policy_file_in(repository.root)
    copy = organisation_copy(repository)
    given = (os.environ.get(name) for name in (PARENT_POLICY_VARIABLE, ORGANISATION_VARIABLE))
    below = [Path(path).read_bytes() for path in (*given, copy.exists() and copy) if path]
    if file is None and not below:
        return {}
    contents = (file[1] if file else b"", *below)
    key = [hashlib.sha256(content).hexdigest() for content in contents]
    cached = read_state(repository, _STATE)
    if cached.get("key") != key:
        cached = {"key": key, **_load(repository.root)}
        # A parent that cannot be fetched now may be the next time.
        if "problem" not in cached or b"extends" not in contents[0]:
            write_state(repository, _STATE, cached)
    if "problem" in cached:
        raise TruegreenError(cached["problem"])
    return dict(cached["checks"])


def _load(root: Path) -> dict[str, object]:
    from truegreen_action.runner.workspace import read_policy

    try:
        return {"checks": catalogue_of(read_policy(root))}
    except InvalidFileError as error:
        return {"problem": str(error)}
