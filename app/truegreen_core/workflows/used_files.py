"""The local actions and called workflows that a definition file uses."""

import posixpath
from collections.abc import Iterator
from typing import Any

from truegreen_core.documents.yaml import load_yaml
from truegreen_core.errors import InvalidFileError
from truegreen_core.model import Frozen
from truegreen_core.workflows.paths import is_workflow_path
from truegreen_core.workflows.references import parse_call

ACTION_FILES = ("action.yml", "action.yaml")
_SCRIPT_KEYS = ("main", "pre", "post", "image", "entrypoint", "pre-entrypoint", "post-entrypoint")


class References(Frozen):
    local_actions: frozenset[str] = frozenset()  # folders; "" is the repository's root
    local_workflows: frozenset[str] = frozenset()
    remote_workflows: frozenset[str] = frozenset()  # `parse_call` keys: "owner/repo/path@ref"
    # A root action shares its folder with the whole project, so only the scripts it names are its.
    root_action_files: frozenset[str] = frozenset()


def references(path: str, content: bytes) -> References:
    """Reads loosely, so that a fault elsewhere in the file hides nothing that it uses."""
    try:
        data = load_yaml(path, content).data
    except InvalidFileError:
        return References()
    runs = _mapping(_mapping(data).get("runs"))
    jobs = [_mapping(job) for job in _mapping(_mapping(data).get("jobs")).values()]
    calls = set(_calls(path, jobs))
    local_workflows = frozenset(filter(is_workflow_path, calls))
    scripts = [runs.get(key) for key in _SCRIPT_KEYS] if path in ACTION_FILES else []
    return References(
        local_actions=frozenset(_local_actions([runs, *jobs])),
        local_workflows=local_workflows,
        remote_workflows=frozenset(calls - local_workflows),
        root_action_files=frozenset(_inside_repository(scripts)) - {""},
    )


def _calls(path: str, jobs: list[dict[str, Any]]) -> Iterator[str]:
    for job in jobs:
        if isinstance(uses := job.get("uses"), str):
            yield parse_call(path, uses)


def _local_actions(step_holders: list[dict[str, Any]]) -> Iterator[str]:
    for holder in step_holders:
        steps = holder.get("steps")
        for step in map(_mapping, steps if isinstance(steps, list) else ()):
            uses = step.get("uses")
            if isinstance(uses, str) and uses.strip().startswith(("./", ".\\", "$/")):
                yield from _inside_repository([uses.strip()[2:].replace("\\", "/")])
            yield from _local_actions([{"steps": step.get("parallel")}])


def _inside_repository(paths: list[Any]) -> Iterator[str]:
    for path in paths:
        if isinstance(path, str) and "://" not in path:
            normal = posixpath.normpath(path.lstrip("/"))
            if normal.split("/")[0] != "..":
                yield "" if normal == "." else normal


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
