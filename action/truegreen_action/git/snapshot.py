"""The git tree that the working files would make, read through a private index."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from truegreen_action.git.repository import (
    Changes,
    Repository,
    diff_arguments,
    output_of,
    parse_changes,
    run_git,
)
from truegreen_action.git.tool_outputs import is_tool_output
from truegreen_core.policy.inputs.links import INDIRECT_MODES, SUBMODULE_MODE
from truegreen_core.policy.inputs.listing import Listing, path_bytes, path_text

# Git's shortcuts that would hide an edit, or write beside the real index.
_SETTINGS = (
    "core.checkStat=default",
    "core.ignoreStat=false",
    "core.safecrlf=false",
    "core.splitIndex=false",
    "core.trustctime=true",
    "core.untrackedCache=false",
    "index.sparse=false",
)
# In `ls-files -v -s`, a small letter marks assume-unchanged and an S marks skip-worktree.
_SPECIAL_ENTRY = re.compile(rb"\0(?=[a-zS]|. 1[26]0000)(.) (\d+) \w+ \d\t([^\0]+)")
# For each kind of record in `status --porcelain=v2`: the places of its working mode and its path.
_STATUS_FIELDS = {"1": (5, 8), "u": (6, 10)}

IsScratch = Callable[[str], bool]
# Whether each changed tracked file exists (None if only staged), and the untracked files.
_Status = tuple[dict[str, bool | None], set[str]]
_CHECKSUM_BYTES = 32

# Of the index that was read last, by its time, size and checksum. A run seldom changes the index.
_special_entries: dict[tuple[int, int, bytes], list[tuple[str, ...]]] = {}


@dataclass(frozen=True)
class Snapshot:
    commit: str | None  # None before the first commit
    tree: str
    changes: Changes = field(default_factory=dict)  # against the commit
    absent: tuple[str, ...] = ()  # the files that a sparse checkout leaves out
    has_links: bool = False  # or submodules; in the index
    rewritten: tuple[str, ...] = ()  # edited, and taken as the commit has them

    @property
    def sparse(self) -> bool:
        return bool(self.absent)

    @property
    def is_dirty(self) -> bool:
        return self.commit is None or bool(self.changes)


def take_snapshot(
    repository: Repository,
    is_scratch: IsScratch = lambda _: False,
    may_be_rewritten: IsScratch = lambda _: False,
) -> Snapshot:
    """`is_scratch` leaves out untracked files. It is never asked about a tracked one."""
    head = (repository.ask("rev-list", "-1", "--format=%T", "HEAD", "--") or "").split()
    commit, committed_tree = (head[1], head[2]) if head else (None, repository.tree_of(None))
    with tempfile.TemporaryDirectory(prefix="truegreen-") as folder:
        index = _PrivateIndex(repository, Path(folder), may_be_rewritten)
        if not index.follow_working_files(is_scratch):
            return Snapshot(
                commit, committed_tree, {}, index.absent, index.has_links, index.rewritten
            )
        tree = index.git("write-tree", "--missing-ok").decode().strip()
        changes = parse_changes(index.git(*diff_arguments(committed_tree, tree)))
        return Snapshot(commit, tree, changes, index.absent, index.has_links, index.rewritten)


def listing_of(repository: Repository, snapshot: Snapshot) -> Listing:
    committed = repository.files(snapshot.commit) if snapshot.commit else []
    kept = [file for file in committed if file.path not in snapshot.changes]
    return Listing([*kept, *filter(None, snapshot.changes.values())])


def paths_between(repository: Repository, old: Snapshot, new: Snapshot) -> set[str]:
    """The files that differ between two states of a checkout."""
    if old.tree == new.tree:
        return set()
    if old.commit != new.commit:
        before, after = (set(listing_of(repository, state).files) for state in (old, new))
        return {file.path for file in before ^ after}
    return {path for path, _ in old.changes.items() ^ new.changes.items()}


class _PrivateIndex:
    """A copy of the index, with an object store of its own on top of the real one."""

    def __init__(self, repository: Repository, folder: Path, may_be_rewritten: IsScratch) -> None:
        self._repository, self._may_be_rewritten = repository, may_be_rewritten
        self.rewritten: tuple[str, ...] = ()
        self._submodules: set[str] = set()
        self.absent: tuple[str, ...] = ()
        self.has_links = False
        index, objects = folder / "index", folder / "objects"
        self._path = index
        # The copy keeps its time, by which git tells whether it may trust the files' times.
        if (repository.git_directory / "index").exists():
            shutil.copy2(repository.git_directory / "index", index)
        (objects / "info").mkdir(parents=True)
        real_objects = (repository.common_directory / "objects").as_posix()
        (objects / "info" / "alternates").write_bytes(os.fsencode(real_objects) + b"\n")
        self._variables = {"GIT_INDEX_FILE": str(index), "GIT_OBJECT_DIRECTORY": str(objects)}

    def git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        root = self._repository.root
        return output_of(
            run_git(root, *settings, *arguments, stdin=stdin, variables=self._variables)
        )

    def _update(self, records: Iterable[str], *options: str, reader: str = "--stdin") -> None:
        if stdin := b"".join(path_bytes(record) + b"\0" for record in records):
            self.git("update-index", *options, "-z", reader, stdin=stdin)

    def _special_entries(self) -> list[tuple[str, ...]]:
        """The tag, mode and path of each link, submodule and file that git would overlook."""
        if not self._path.exists():
            return []
        with self._path.open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(0, size - _CHECKSUM_BYTES))
            key = (self._path.stat().st_mtime_ns, size, file.read())
        if (entries := _special_entries.get(key)) is None:
            found = _SPECIAL_ENTRY.findall(b"\0" + self.git("ls-files", "-v", "-s", "-z"))
            entries = [tuple(map(path_text, each)) for each in found]
            _special_entries.clear()
            _special_entries[key] = entries
        return entries

    def _reveal_hidden_files(self, entries: Iterable[tuple[str, ...]]) -> bool:
        """Clear the marks that make git overlook a file, except outside a sparse checkout."""
        assumed, skipped = [], []
        for tag, mode, path in entries:
            self.has_links |= mode in INDIRECT_MODES
            if mode == SUBMODULE_MODE:
                self._submodules.add(path)
            if tag.islower():
                assumed.append(path)
            if tag in "sS":
                skipped.append(path)
        if skipped and self._repository.ask("config", "--bool", "core.sparseCheckout") == "true":
            present = [path for path in skipped if os.path.lexists(self._repository.root / path)]
            self.absent, skipped = tuple(sorted({*skipped} - {*present})), present
        self._update(assumed, "--no-assume-unchanged")
        self._update(skipped, "--no-skip-worktree")
        return bool(assumed or skipped)

    def follow_working_files(self, is_scratch: IsScratch) -> bool:
        """Bring the index up to the working files. False if they are exactly the commit's."""
        tracked, untracked = self._status()
        wanted = {
            path for path in untracked if not (is_tool_output(path) or is_scratch(path.rstrip("/")))
        }
        wanted |= untracked & tracked.keys()  # in the commit, and dropped from the index alone
        # Git names a folder only when it holds a repository of its own.
        nested = {path for path in wanted if path.endswith("/")}
        present = {path for path, exists in tracked.items() if exists} | wanted - nested
        self._update(
            (path for path, exists in tracked.items() if exists is False), "--force-remove"
        )
        self._update(present, "--add", "--replace", "--info-only")
        links = self._links(nested, is_scratch)
        self._update(links, "--add", "--replace", reader="--index-info")
        return bool(tracked or wanted or links)

    def _status(self) -> _Status:
        """One `git status` would check the tracked files first, and only then walk the folders."""
        with ThreadPoolExecutor(2) as pool:
            others = pool.submit(self.git, "ls-files", "-z", "--others", "--exclude-standard")
            special = pool.submit(self._special_entries)
            tracked = self._changed_tracked_files()
        if self._reveal_hidden_files(special.result()):
            tracked = self._changed_tracked_files()
        return tracked, set(path_text(others.result()).split("\0")[:-1])

    def _changed_tracked_files(self) -> dict[str, bool | None]:
        options = ("-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=dirty")
        tracked: dict[str, bool | None] = {}
        rewritten = []
        for record in path_text(self.git("status", "--porcelain=v2", *options)).split("\0"):
            if record[:1] in _STATUS_FIELDS:
                mode, path = _STATUS_FIELDS[record[0]]
                fields = record.split(" ", path)
                if fields[1:3] == [".M", "N..."] and self._may_be_rewritten(fields[path]):
                    rewritten.append(fields[path])
                    continue
                only_staged = fields[1].endswith(".")
                tracked[fields[path]] = None if only_staged else int(fields[mode]) != 0
        self.rewritten = tuple(rewritten)
        return tracked

    def _links(self, nested: set[str], is_scratch: IsScratch) -> list[str]:
        """Index records for the repositories inside this one that their commit does not describe.

        A dirty one is entered with its working tree's id, so each further edit shows as well.
        """
        links = []
        for path in self._submodules | {path.rstrip("/") for path in nested}:
            state = self._snapshot_inside(path, is_scratch)
            if state and (state.is_dirty or path not in self._submodules):
                identity = state.tree if state.is_dirty else state.commit
                links.append(f"{SUBMODULE_MODE} {identity}\t{path}")
        return links

    def _snapshot_inside(self, path: str, is_scratch: IsScratch) -> Snapshot | None:
        folder = self._repository.root / path
        if folder.is_symlink() or not (folder / ".git").exists():
            return None
        inner = Repository.open(folder)
        if inner.root == self._repository.root:
            return None  # its `.git` is no repository
        return take_snapshot(inner, lambda inside: is_scratch(f"{path}/{inside}"))
