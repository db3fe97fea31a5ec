"""Predicts a file in GitHub's test merge from its three versions, by structure."""

from typing import Any, NamedTuple

from truegreen_core.documents.outline import Outline
from truegreen_core.documents.yaml import Document
from truegreen_core.governance.changes.alignment import align, fingerprint, same

_ABSENT = object()


class _Merged(NamedTuple):
    data: Any
    outline: Outline


def merge_documents(ancestor: Document, ours: Document, theirs: Document) -> Document:
    """Both sides' changes. `theirs`, the pull request, wins a conflict and supplies the lines."""
    return Document(theirs.path, *_merge(ancestor.data, ours.data, theirs.data, theirs.outline))


def _merge(ancestor: Any, ours: Any, theirs: Any, outline: Outline) -> _Merged:
    if _unchanged(ancestor, ours):
        return _Merged(theirs, outline)
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return _merge_mappings(
            ancestor if isinstance(ancestor, dict) else {}, ours, theirs, outline
        )
    if all(isinstance(side, list) for side in (ancestor, ours, theirs)):
        return _merge_lists(ancestor, ours, theirs, outline)
    if _unchanged(ancestor, theirs):
        return _Merged(ours, Outline(outline.line))
    return _Merged(theirs, outline)


def _unchanged(ancestor: Any, side: Any) -> bool:
    if ancestor is _ABSENT or side is _ABSENT:
        return ancestor is side
    # Key order counts: the order of a matrix's axes is the order of the values in its jobs' names.
    return repr(ancestor) == repr(side)


def _merge_mappings(
    ancestor: dict[str, Any], ours: dict[str, Any], theirs: dict[str, Any], outline: Outline
) -> _Merged:
    data: dict[str, Any] = {}
    children: dict[str | int, Outline] = {}
    for key in _key_order(list(ancestor), list(ours), list(theirs)):
        sides = [side.get(key, _ABSENT) for side in (ancestor, ours, theirs)]
        merged = _merge(sides[0], sides[1], sides[2], outline.child(key))
        if merged.data is not _ABSENT:
            data[key], children[key] = merged
    return _Merged(data, Outline(outline.line, children))


def _key_order(ancestor: list[str], ours: list[str], theirs: list[str]) -> list[str]:
    """The order of the side that reordered, with the other side's keys after their neighbours."""
    shared = set(ancestor) & set(theirs)
    reordered = [key for key in ancestor if key in shared] != [k for k in theirs if k in shared]
    leading, other = (theirs, ours) if reordered else (ours, theirs)
    followers: dict[str | None, list[str]] = {key: [] for key in (None, *leading)}
    previous = None
    for key in other:
        if key in followers:
            previous = key
        else:
            followers[previous].append(key)
    return [key for lead, rest in followers.items() for key in (lead, *rest) if key is not None]


def _merge_lists(
    ancestor: list[Any], ours: list[Any], theirs: list[Any], outline: Outline
) -> _Merged:
    in_ours, in_theirs = align(ancestor, ours), align(ancestor, theirs)
    origins = {index: origin for origin, index in in_theirs.items()}
    insertions = _insertions(ancestor, ours, theirs, in_ours, in_theirs)
    items = insertions.get(-1, [])
    for index, item in enumerate(theirs):
        if (origin := origins.get(index)) is None:
            items.append(_Merged(item, outline.child(index)))
        elif origin in in_ours:
            edited = ours[in_ours[origin]]
            items.append(_merge(ancestor[origin], edited, item, outline.child(index)))
        elif not same(ancestor[origin], item):
            items.append(_Merged(item, outline.child(index)))
        items.extend(insertions.get(index, ()))
    children: dict[str | int, Outline] = {at: item.outline for at, item in enumerate(items)}
    return _Merged([item.data for item in items], Outline(outline.line, children))


def _insertions(
    ancestor: list[Any],
    ours: list[Any],
    theirs: list[Any],
    in_ours: dict[int, int],
    in_theirs: dict[int, int],
) -> dict[int, list[_Merged]]:
    """The elements that only `ours` brings, under the index in `theirs` that they follow."""
    origins = {index: origin for origin, index in in_ours.items()}
    new_in_theirs = set(map(fingerprint, theirs)) - set(map(fingerprint, ancestor))
    insertions: dict[int, list[_Merged]] = {}
    previous = -1
    for index, item in enumerate(ours):
        if index in origins:
            previous = in_theirs.get(origins[index], previous)
        elif fingerprint(item) not in new_in_theirs:
            insertions.setdefault(previous, []).append(_Merged(item, Outline()))
    return insertions
