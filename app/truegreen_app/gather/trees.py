"""Looks into git trees through the API, reading only the parts that are asked for."""

from collections.abc import Iterator

from truegreen_app.github.errors import GitHubError
from truegreen_app.github.git import Git, TreeEntry

Entries = dict[str, TreeEntry]


class ListingCutError(GitHubError):
    """GitHub cannot list even one folder in full."""


def children(git: Git, tree_sha: str) -> Entries:
    listing = git.tree(tree_sha)
    if listing.truncated:
        raise ListingCutError(f"The folder {tree_sha} has more entries than GitHub will list.")
    return {entry.path: entry for entry in listing.tree}


def lookup(git: Git, root_sha: str, path: str) -> tuple[str, TreeEntry] | None:
    """The entry at `path`, or the link or submodule through which that path leads."""
    tree_sha = root_sha
    names = path.split("/")
    for depth, name in enumerate(names, start=1):
        entry = children(git, tree_sha).get(name)
        if entry is None:
            return None
        if entry.type != "tree" or depth == len(names):
            return "/".join(names[:depth]), entry
        tree_sha = entry.sha
    return None


def files_under(git: Git, tree_sha: str, prefix: str) -> Iterator[tuple[str, TreeEntry]]:
    """Every file, link and submodule at any depth."""
    listing = git.tree(tree_sha, recursive=True)
    if not listing.truncated:
        yield from ((prefix + e.path, e) for e in listing.tree if e.type != "tree")
        return
    for name, entry in children(git, tree_sha).items():
        if entry.type == "tree":
            yield from files_under(git, entry.sha, f"{prefix}{name}/")
        else:
            yield prefix + name, entry
