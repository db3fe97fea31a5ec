"""Compares the two versions of each reusable workflow that a change moves to another ref."""

from collections.abc import Iterator
from typing import Any

from truegreen_core.documents.yaml import Document
from truegreen_core.errors import InvalidFileError
from truegreen_core.governance.changes.change import DefinitionChange, Lost
from truegreen_core.governance.changes.differences import change_at
from truegreen_core.governance.changes.edited import jobs_of
from truegreen_core.governance.changes.workflows import workflow_weakenings
from truegreen_core.governance.revision import Revision, Revisions
from truegreen_core.verdict.findings import quote
from truegreen_core.workflows.references import is_remote, parse_call

_Move = tuple[str, str]  # the `parse_call` keys before and after


def losses_in_bumps(
    revisions: Revisions, before: Document, after: Document
) -> Iterator[DefinitionChange]:
    """Each is reported at the calling job, so an approval is bound to the caller's file."""
    for job, move in _moved_calls(before, after):
        ref = move[1].rpartition("@")[2]
        for edit, lost in _losses(revisions, move, set()):
            description = f"moves job {job} to @{ref}, which {edit}"
            text = f"In the workflow that {quote(job)} calls, {lost.text}"
            yield change_at(after, ("jobs", job, "uses"), description, Lost(lost.kind, text))


def _losses(revisions: Revisions, move: _Move, seen: set[_Move]) -> Iterator[tuple[str, Lost]]:
    if move in seen:
        return
    seen.add(move)
    before, after = _read(revisions.merge_base, move[0]), _read(revisions.head, move[1])
    if before is None or after is None:
        repository = "/".join(move[1].split("/")[:2])
        yield (
            "cannot be compared with the former version. A private workflow is read only if the"
            f" App is installed on {repository} and a run of this commit has called it",
            Lost("unknown", "anything may be lost: its two versions cannot be compared"),
        )
        return
    for change in workflow_weakenings(before, after):
        if change.loss:
            yield change.description, Lost(change.loss.kind, change.loss.text)
    for _, inner in _moved_calls(before, after):
        yield from _losses(revisions, inner, seen)


def _moved_calls(before: Document, after: Document) -> Iterator[tuple[str, _Move]]:
    earlier = jobs_of(before.data)
    for key, job in jobs_of(after.data).items():
        old, new = _call(before.path, earlier.get(key)), _call(after.path, job)
        if old != new and is_remote(old) and old.partition("@")[0] == new.partition("@")[0]:
            yield key, (old, new)


def _call(caller_path: str, job: Any) -> str:
    uses = job.get("uses") if isinstance(job, dict) else None
    return parse_call(caller_path, uses) if isinstance(uses, str) else ""


def _read(revision: Revision, key: str) -> Document | None:
    try:
        return revision.document(key)
    except InvalidFileError:
        return None
