"""Detached worktrees, in which another commit can be run without disturbing the checkout."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from truegreen_action.git.abandoned import recorded_folder
from truegreen_action.git.repository import Repository, output_of, run_git
from truegreen_core.policy.inputs.listing import path_text

# The merge commit is thrown away, so it needs neither the user's name nor their signing key.
_MERGER = {
    "GIT_AUTHOR_NAME": "Truegreen",
    "GIT_AUTHOR_EMAIL": "truegreen@localhost",
    "GIT_COMMITTER_NAME": "Truegreen",
    "GIT_COMMITTER_EMAIL": "truegreen@localhost",
}
_MERGE_OPTIONS = ("--no-ff", "--no-edit", "--no-gpg-sign", "--no-verify-signatures")


@contextmanager
def detached_worktree(repository: Repository, commit: str) -> Iterator[Repository]:
    with recorded_folder(repository.common_directory) as parent:
        # Some tools take the project's name from its folder.
        folder = parent / (repository.root.name or "checkout")
        whole = ("-c", "core.sparseCheckout=false")
        repository.git(*whole, "worktree", "add", "--detach", "--quiet", str(folder), commit)
        yield Repository.open(folder)


def merge_into(worktree: Repository, commit: str) -> list[str]:
    """Merge a commit as GitHub would, with no remembered resolution. Returns the conflicts."""
    merge = ("-c", "rerere.enabled=false", "merge", *_MERGE_OPTIONS, commit)
    merged = run_git(worktree.root, *merge, variables=_MERGER)
    unmerged = worktree.git("diff", "--name-only", "--diff-filter=U", "-z")
    conflicts = path_text(unmerged).split("\0")[:-1]
    if not conflicts:
        output_of(merged)
    return conflicts


def copy_submodules(source: Repository, worktree: Repository) -> None:
    """Check out the worktree's submodules from the source's own copies, with no network."""
    if not (worktree.root / ".gitmodules").exists():
        return
    for path, mode, commit in worktree.files("HEAD"):
        if mode == "160000" and (source.root / path / ".git").exists():
            original, folder = Repository.open(source.root / path), worktree.root / path
            clone = ("clone", "--quiet", "--shared", "--no-checkout")
            worktree.git(*clone, str(original.common_directory), str(folder))
            copy = Repository.open(folder)
            copy.git("checkout", "--quiet", "--detach", commit)
            copy_submodules(original, copy)


def copy_packages(source: Repository, worktree: Repository) -> None:
    """Give the worktree the Node packages that are installed in the source.

    In a copy, a workspace's relative links lead to the worktree's packages and not the source's.
    """
    untracked = path_text(source.git("ls-files", "-z", "--others", "--directory")).split("\0")
    for path in untracked:
        there = worktree.root / path
        if f"/{path}".endswith("/node_modules/") and there.parent.is_dir() and not there.exists():
            caches = shutil.ignore_patterns(".cache", ".vite")
            shutil.copytree(source.root / path, there, symlinks=True, ignore=caches)
