"""Finds the file that a policy `extends`: the user's own copy, else whatever a reader fetches."""

import os
from collections.abc import Callable
from pathlib import Path

from truegreen_action.runner.policy_file import PARENT_POLICY_VARIABLE
from truegreen_core.documents.yaml import Document, load_yaml
from truegreen_core.errors import InvalidFileError, Problem, TruegreenError
from truegreen_core.policy.load import extends_reference
from truegreen_core.policy.policy import Extends

# It raises TruegreenError, whose text says why the file cannot be had.
ParentReader = Callable[[Extends], bytes]


def parent_of(path: str, content: bytes, reader: ParentReader) -> Document | None:
    """None if the policy extends nothing. Raises InvalidFileError."""
    if copy := os.environ.get(PARENT_POLICY_VARIABLE):
        return load_yaml(copy, Path(copy).read_bytes())
    parent = extends_reference(path, content) if b"extends" in content else None
    if parent is None:
        return None
    try:
        fetched = reader(parent)
    except TruegreenError as error:
        cause = f"It extends `{parent}`, which could not be fetched. {error}"
        fix = f"Or save a copy of that file, and set {PARENT_POLICY_VARIABLE} to the copy's path."
        raise InvalidFileError([Problem(path, None, cause, fix)]) from None
    return load_yaml(str(parent), fetched)
