"""Every change to the definitions that needs a second person's consent."""

import posixpath
from collections.abc import Callable, Iterator
from functools import partial

from truegreen_core.documents.yaml import Document
from truegreen_core.errors import InvalidFileError
from truegreen_core.governance.bumps import losses_in_bumps
from truegreen_core.governance.changes.actions import action_weakenings
from truegreen_core.governance.changes.change import DefinitionChange, Lost, whole_file
from truegreen_core.governance.changes.housekeeping import moved_behind_the_gate
from truegreen_core.governance.changes.policy import policy_weakenings
from truegreen_core.governance.changes.workflows import workflow_weakenings
from truegreen_core.governance.revision import Revision, Revisions
from truegreen_core.governance.scripts.changes import ScriptChange, starts_at_both_ends
from truegreen_core.governance.scripts.files import is_script_file
from truegreen_core.policy.baseline import ORGANISATION_PATH
from truegreen_core.policy.load import POLICY_PATHS
from truegreen_core.verdict.findings import quote
from truegreen_core.workflows.housekeeping import Excuses, find_excuses
from truegreen_core.workflows.used_files import ACTION_FILES, References, references

_PULL_REQUEST_EVENTS = {
    "merge_group",
    "pull_request",
    "pull_request_review",
    "pull_request_review_comment",
    "pull_request_target",
}
_Comparison = Callable[[Document, Document | None], tuple[DefinitionChange, ...]]


def find_weakenings(
    revisions: Revisions, repository: str, head_ref: str
) -> tuple[DefinitionChange, ...]:
    if revisions.merge_base.definitions.files == revisions.head.definitions.files:
        return ()
    workflows: set[str] = set()
    action_files: set[str] = set()
    for revision in (revisions.merge_base, revisions.base_tip):
        reached = workflows_in_reach(revision, head_ref)
        workflows |= reached
        action_files |= _files_of_used_actions(revision, reached, revisions.head)
    found = [*_in_policy(revisions), *_in_organisation_file(revisions)]
    for path in filter(revisions.changes, sorted(workflows)):
        # A workflow that the merge base lacks is new, whatever the base has gained since.
        if path in revisions.merge_base.definitions.files:
            found += _in_document(revisions, path, partial(_in_workflow, revisions, repository))
    for path in filter(revisions.changes, sorted(action_files - workflows - set(POLICY_PATHS))):
        if posixpath.basename(path) in ACTION_FILES:
            found += _in_document(
                revisions, path, partial(action_weakenings, repository=repository)
            )
        else:
            found.append(whole_file(path, "changes a file of a local action"))
    return (*found, *_in_scripts(revisions, workflows))


def changed_files_behind(revisions: Revisions, path: str) -> set[str]:
    """The called workflows and local actions that this file uses, as far as they are changed."""
    head = revisions.head
    workflows = _with_called_workflows(head, [path])
    actions = _files_of_used_actions(head, workflows, revisions.merge_base)
    scripts = _references(head, path).root_action_files
    return set(filter(revisions.changes, workflows | actions | scripts))


def changes_policy(revisions: Revisions) -> bool:
    return any(map(revisions.changes, POLICY_PATHS))


def _in_policy(revisions: Revisions) -> tuple[DefinitionChange, ...]:
    if not changes_policy(revisions):
        return ()
    path = revisions.head.policy_path or revisions.merge_base.policy_path or POLICY_PATHS[0]
    if parent := revisions.head.definitions.withheld_parent:
        description = (
            f"extends {parent}, which is absent or private. A private policy is read only once the"
            " base branch names it, so check that it exists and what it allows"
        )
        return (_not_compared(path, description),)
    try:
        # What a lock overrules today would apply, unapproved, on the day that it is lifted.
        before, after = (e.loaded_policy().unlocked for e in (revisions.merge_base, revisions.head))
        return policy_weakenings(path, before, after, revisions.head.document(path))
    except InvalidFileError:
        return (
            _not_compared(path, "replaces the policy, and the two versions cannot be compared"),
        )


def _in_scripts(revisions: Revisions, workflows: set[str]) -> tuple[DefinitionChange, ...]:
    before, after = revisions.merge_base, revisions.head
    known = filter(is_script_file, {*before.definitions.files, *after.definitions.files})
    if not (changed := set(filter(revisions.changes, known))):
        return ()
    starts = starts_at_both_ends(revisions, workflows)
    return ScriptChange(
        *starts, partial(_script, before), partial(_script, after), changed
    ).losses()


def _script(revision: Revision, path: str) -> bytes | None:
    try:
        return revision.content(path)
    except InvalidFileError:  # too large to be seen to run anything
        return b""


def _in_organisation_file(revisions: Revisions) -> Iterator[DefinitionChange]:
    """Only the owner's `.github` repository has it among its definitions."""
    if revisions.changes(ORGANISATION_PATH):
        lost = Lost("policy", "The defaults and locks of every repository may be looser")
        yield whole_file(ORGANISATION_PATH, "changes the organisation's policy", lost)


def _in_workflow(
    revisions: Revisions, repository: str, before: Document, after: Document | None
) -> tuple[DefinitionChange, ...]:
    bumped = losses_in_bumps(revisions, before, after) if after else ()
    excuses = _excuses(revisions, before.path)
    moved = _moved_behind_the_gate(revisions, after) if after else ()
    return (*bumped, *moved, *workflow_weakenings(before, after, repository, excuses))


def _moved_behind_the_gate(revisions: Revisions, after: Document) -> Iterator[DefinitionChange]:
    try:
        before, now = (
            [(workflow, side.called)] if (workflow := side.workflow(after.path)) else []
            for side in (revisions.merge_base, revisions.head)
        )
    except InvalidFileError:
        return
    yield from moved_behind_the_gate(before, now, after)


def _excuses(revisions: Revisions, path: str) -> Excuses:
    """A called workflow has none, since a job of its caller may need what it puts out."""
    sides = (revisions.merge_base, revisions.base_tip, revisions.head)
    try:
        versions = [(workflow, each.called) for each in sides if (workflow := each.workflow(path))]
        policy = revisions.base_tip.policy()
    except InvalidFileError:
        return Excuses()
    if any("workflow_call" in workflow.triggers for workflow, _ in versions):
        return Excuses()
    return find_excuses(versions, partial(policy.must_run, path))


def _in_document(
    revisions: Revisions, path: str, compare: _Comparison
) -> tuple[DefinitionChange, ...]:
    try:
        if before := revisions.merge_base.document(path):
            return compare(before, revisions.head.document(path))
    except InvalidFileError:
        pass
    return (_not_compared(path, "replaces the file, and the two versions cannot be compared"),)


def _not_compared(path: str, description: str) -> DefinitionChange:
    text = f"Anything in {quote(path)} may be lost: its two versions cannot be compared"
    return whole_file(path, description, Lost("unknown", text))


def workflows_in_reach(revision: Revision, head_ref: str) -> set[str]:
    starting = [path for path in revision.workflow_paths if _can_start(revision, path, head_ref)]
    return _with_called_workflows(revision, starting)


def _with_called_workflows(revision: Revision, paths: list[str]) -> set[str]:
    pending = list(paths)
    reached: set[str] = set()
    while pending:
        if (path := pending.pop()) not in reached:
            reached.add(path)
            used = _references(revision, path)
            pending += used.local_workflows | used.remote_workflows
    return reached


def _can_start(revision: Revision, path: str, head_ref: str) -> bool:
    """Whether any pull request or merge group could start this workflow."""
    try:
        workflow = revision.workflow(path)
    except InvalidFileError:
        return True
    triggers = workflow.triggers if workflow else {}
    if _PULL_REQUEST_EVENTS & triggers.keys():
        return True
    push = triggers.get("push")
    return push is not None and (push.accepts_branch(head_ref) or push.reaches_topic_branches)


def _files_of_used_actions(revision: Revision, workflows: set[str], head: Revision) -> set[str]:
    known = {*revision.definitions.files, *head.definitions.files}
    pending = [name for path in workflows for name in _references(revision, path).local_actions]
    folders: set[str] = set()
    files: set[str] = set()
    while pending:
        if (folder := pending.pop()) in folders:
            continue
        folders.add(folder)
        for path in _manifests(folder):
            used = _references(revision, path)
            pending += used.local_actions
            files |= {path, *used.root_action_files}
        files |= {path for path in known if folder and f"{path}/".startswith(f"{folder}/")}
    return files


def _manifests(folder: str) -> Iterator[str]:
    return (posixpath.join(folder, name) for name in ACTION_FILES)


def _references(revision: Revision, path: str) -> References:
    try:
        return references(path, revision.content(path) or b"")
    except InvalidFileError:
        return References()
