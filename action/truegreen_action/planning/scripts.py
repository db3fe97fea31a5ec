"""What the working tree gives up in the package scripts and make targets that verify it."""

import posixpath
from collections.abc import Iterable
from functools import cache, partial
from hashlib import sha256
from pathlib import Path

from truegreen_action.planning.planner import Planner
from truegreen_core.facts.definitions import Definitions
from truegreen_core.governance.revision import Revision
from truegreen_core.governance.scripts.changes import ScriptChange
from truegreen_core.governance.scripts.files import is_script_file
from truegreen_core.governance.scripts.reach import Read
from truegreen_core.governance.scripts.starts import starts_of
from truegreen_core.governance.weakenings import workflows_in_reach
from truegreen_core.verdict.findings import quote
from truegreen_core.workflows.paths import is_workflow_path
from truegreen_core.workflows.used_files import ACTION_FILES


def lost_in_scripts(planner: Planner) -> list[str]:
    """Each loss that needs approval, with what to do about it."""
    workspace, repository, base = planner.workspace, planner.repository, planner.workspace.base
    earlier = workspace.earlier or workspace.policy
    changed = workspace.changed_since(base, planner.snapshot) or set()
    scripts = set(filter(is_script_file, changed))
    if not (base and scripts) or earlier.definition_changes == "report":
        return []
    read_before, read_after = cache(partial(repository.read, base)), partial(_read, workspace.root)
    paths = {*changed, *(file.path for file in repository.files(base))}
    before, after = (_revision(base, paths, read) for read in (read_before, read_after))
    workflows = workflows_in_reach(before, planner.change.branch or "")
    policy = workspace.policy.model_copy(update={"workflows": earlier.workflows})
    starts = starts_of(before, workflows, earlier), starts_of(after, workflows, policy)
    return [
        f"{each.loss.text}. Restore it in {quote(each.path)}, or have its pull request approved."
        for each in ScriptChange(*starts, read_before, read_after, scripts).losses()
        if each.loss
    ]


def _revision(commit: str, paths: Iterable[str], read: Read) -> Revision:
    """The workflows and local actions. Their ids serve only to find their content."""
    wanted = (p for p in paths if is_workflow_path(p) or posixpath.basename(p) in ACTION_FILES)
    contents = {path: content for path in wanted if (content := read(path)) is not None}
    ids = {path: sha256(content).hexdigest()[:40] for path, content in contents.items()}
    sources = {ids[path]: content for path, content in contents.items()}
    return Revision(Definitions(commit=commit, files=ids), sources)


def _read(root: Path, path: str) -> bytes | None:
    return (root / path).read_bytes() if (root / path).is_file() else None
