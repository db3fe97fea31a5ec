"""Questions about commits: ancestry, differences and merges."""

import tempfile
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from truegreen_simulator.errors import ScenarioError
from truegreen_simulator.git.objects import EXECUTABLE, FILE, TREE, Entry, Objects
from truegreen_simulator.git.process import git, run_git

STATUSES = {"A": "added", "D": "removed", "M": "modified", "R": "renamed", "T": "changed"}


class ConflictError(ScenarioError):
    """Both sides changed the same lines."""


class Change(NamedTuple):
    path: str
    status: str
    sha: str
    additions: int
    deletions: int
    previous_path: str | None


class History:
    def __init__(self, objects: Objects) -> None:
        self.objects = objects
        self.log = lru_cache(maxsize=1024)(self._log)
        self._diff_trees = cache(self._run_diff)
        self._merge_text = cache(self._run_merge_file)

    def _log(self, tip: str) -> tuple[str, ...]:
        """Every commit reachable from the tip, parents first."""
        ordered: dict[str, None] = {}
        stack = [tip]
        while stack:
            missing = [sha for sha in self.objects.commit(stack[-1]).parents if sha not in ordered]
            if missing:
                stack.append(missing[0])
            else:
                ordered[stack.pop()] = None
        return tuple(ordered)

    def between(self, base: str | None, head: str) -> list[str]:
        known = set(self.log(base)) if base else set()
        return [sha for sha in self.log(head) if sha not in known]

    def merge_base(self, one: str, other: str) -> str | None:
        shared = set(self.log(one))
        return next((sha for sha in reversed(self.log(other)) if sha in shared), None)

    def diff(self, base: str | None, head: str) -> list[Change]:
        return self._diff_trees(self._tree_of(base), self._tree_of(head))

    def merged_tree(self, ours: str, theirs: str, base: str | None) -> str:
        trees = (self._tree_of(commit) for commit in (base, ours, theirs))
        return self.objects.write_tree(self._merge_trees(*trees))

    def _tree_of(self, commit: str | None) -> str:
        return self.objects.commit(commit).tree if commit else self.objects.write_tree({})

    def _run_diff(self, old: str, new: str) -> list[Change]:
        flags = ("-r", "-M", "-z", "--raw", "--numstat")
        output = git(self.objects.folder, "diff-tree", *flags, old, new)
        words = iter(output.decode(errors="replace").split("\0")[:-1])
        listed: list[Change] = []
        counts: list[list[int]] = []
        for word in words:
            if word.startswith(":"):
                _, _, before, after, letter = word.split()
                previous = next(words) if letter[0] == "R" else None
                sha = before if letter == "D" else after
                listed.append(Change(next(words), STATUSES[letter[0]], sha, 0, 0, previous))
            else:
                *numbers, path = word.split("\t", 2)
                counts.append([0 if number == "-" else int(number) for number in numbers])
                if not path:  # a rename: its two names follow
                    next(words), next(words)
        return [
            change._replace(additions=added, deletions=deleted)
            for change, (added, deleted) in zip(listed, counts, strict=True)
        ]

    def _merge_trees(self, *trees: str | None) -> dict[str, Entry]:
        base, ours, theirs = (self.objects.tree(tree) for tree in trees)
        merged = {
            name: self._merge_entry(name, base.get(name), ours.get(name), theirs.get(name))
            for name in ours.keys() | theirs.keys()
        }
        return {name: entry for name, entry in merged.items() if entry}

    def _merge_entry(
        self, name: str, base: Entry | None, ours: Entry | None, theirs: Entry | None
    ) -> Entry | None:
        if theirs in (base, ours):
            return ours
        if ours == base:
            return theirs
        modes = {side.mode for side in (base, ours, theirs) if side}
        if modes == {TREE}:
            inner = self._merge_trees(
                *(side.sha if side else None for side in (base, ours, theirs))
            )
            return Entry(TREE, self.objects.write_tree(inner)) if inner else None
        if base and ours and theirs and modes <= {FILE, EXECUTABLE}:
            blob = self._merge_text(ours.sha, base.sha, theirs.sha)
            if blob:
                return Entry(theirs.mode if ours.mode == base.mode else ours.mode, blob)
        raise ConflictError(f"Merge conflict in {name}")

    def _run_merge_file(self, *blobs: str) -> str | None:
        with tempfile.TemporaryDirectory() as folder:
            for blob in blobs:
                Path(folder, blob).write_bytes(self.objects.read(blob))
            result = run_git(Path(folder), "merge-file", "--stdout", *blobs)
        return None if result.returncode else self.objects.write("blob", result.stdout)
