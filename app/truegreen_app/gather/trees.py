"""Walks git trees through the API, reading only the parts that are asked for."""

import posixpath
from collections.abc import Iterator

from truegreen_app.github.errors import GitHubError
from truegreen_app.github.git import Git, Tree, TreeEntry

Entries = dict[str, TreeEntry]

LINK_MODE = "120000"
_MOST_LINKS = 8
_LONGEST_LINK = 4096


class ListingCutError(GitHubError):
    """GitHub cannot list even one folder in full."""


def children(git: Git, tree_sha: str) -> Entries:
    listing = git.tree(tree_sha)
    if listing.truncated:
        raise ListingCutError(f"The folder {tree_sha} has more entries than GitHub will list.")
    return {entry.path: entry for entry in listing.tree}


def lookup(git: Git, root_sha: str, path: str) -> tuple[str, TreeEntry] | None:
    """The entry at `path`, or the link or submodule through which that path leads."""
    names = path.split("/")
    other, differing = git.alike.get(root_sha, (root_sha, ()))
    tree_sha = root_sha if names[0] in differing else other
    for depth, name in enumerate(names, start=1):
        entry = children(git, tree_sha).get(name)
        if entry is None:
            return None
        if entry.type != "tree" or depth == len(names):
            return "/".join(names[:depth]), entry
        tree_sha = entry.sha
    return None


def resolve(git: Git, root_sha: str, path: str) -> TreeEntry | None:
    """The entry at `path` with symbolic links followed, or the submodule that holds it.

    A link stands for itself if it leads nowhere, out of the repository or to its root.
    """
    link = None
    for _ in range(_MOST_LINKS):
        found = lookup(git, root_sha, path)
        if found is None:
            break
        reached, entry = found
        if entry.mode != LINK_MODE or (entry.size or 0) > _LONGEST_LINK:
            return entry if reached == path or entry.type == "commit" else link
        link = entry if reached == path else None
        target = posixpath.join(
            posixpath.dirname(reached), git.blob(entry.sha).decode(errors="replace")
        )
        path = posixpath.normpath(target + path.removeprefix(reached))
    return link


def files_under(git: Git, tree_sha: str, prefix: str) -> Iterator[tuple[str, TreeEntry]]:
    """Every file, link and submodule at any depth."""
    for folder, listed in listings(git, tree_sha):
        yield from ((prefix + folder + e.path, e) for e in listed.tree if e.type != "tree")


def listings(git: Git, root: str) -> Iterator[tuple[str, Tree]]:
    """Each folder whole where GitHub gives it so, and otherwise one level of it."""
    pending = [("", root)]
    while pending:
        prefix, tree = pending.pop()
        listed = git.tree(tree, recursive=True)
        if listed.truncated:
            listed = Tree(tree=tuple(children(git, tree).values()))
            pending += ((f"{prefix}{e.path}/", e.sha) for e in listed.tree if e.type == "tree")
        yield prefix, listed
