"""The git tree that the working files would make, read through a private index."""

import os
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, field

from truegreen_action.git.reading import STATUS, Reading, next_reading
from truegreen_action.git.repository import Changes, Repository, diff_arguments, parse_changes
from truegreen_action.git.tool_outputs import is_tool_output
from truegreen_core.policy.inputs.links import INDIRECT_MODES, SUBMODULE_MODE
from truegreen_core.policy.inputs.listing import Listing, path_bytes, path_text

# For each kind of record in `status --porcelain=v2`: the places of its working mode and its path.
_STATUS_FIELDS = {"1": (5, 8), "u": (6, 10)}

IsScratch = Callable[[str], bool]
# Whether each changed tracked file exists (None if only staged), and the untracked files.
_Status = tuple[dict[str, bool | None], set[str]]


@dataclass(frozen=True)
class Snapshot:
    commit: str | None  # None before the first commit
    tree: str
    changes: Changes = field(default_factory=dict)  # against the commit
    absent: tuple[str, ...] = ()  # the files that a sparse checkout leaves out
    has_links: bool = False  # or submodules; in the index
    rewritten: tuple[str, ...] = ()  # edited, and taken as the commit has them
    began_ns: int = field(default=0, compare=False)  # no file was looked at before this time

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
    with closing(next_reading(repository)) as reading:
        index, tree, changes = _PrivateIndex(reading, may_be_rewritten), reading.tree, {}
        if index.follow_working_files(is_scratch):
            tree = reading.git("write-tree", "--missing-ok").decode().strip()
            changes = parse_changes(reading.git(*diff_arguments(reading.tree, tree)))
    found = (index.absent, index.has_links, index.rewritten)
    return Snapshot(reading.commit, tree, changes, *found, reading.began_ns)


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
    """Enters what a reading found in its copy of the index."""

    def __init__(self, reading: Reading, may_be_rewritten: IsScratch) -> None:
        self._reading, self._repository = reading, reading.repository
        self._may_be_rewritten = may_be_rewritten
        self.rewritten: tuple[str, ...] = ()
        self._submodules: set[str] = set()
        self.absent: tuple[str, ...] = ()
        self.has_links = False

    def _update(self, records: Iterable[str], *options: str, reader: str = "--stdin") -> None:
        if stdin := b"".join(path_bytes(record) + b"\0" for record in records):
            self._reading.git("update-index", *options, "-z", reader, stdin=stdin)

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
        self._update(present, "--add", "--remove", "--replace", "--info-only")
        links = self._links(nested, is_scratch)
        self._update(links, "--add", "--replace", reader="--index-info")
        return bool(tracked or wanted or links)

    def _status(self) -> _Status:
        reading = self._reading
        # The index may be written only once git has done with it.
        entries, untracked = reading.special_entries(), reading.untracked()
        status = reading.status()
        if self._reveal_hidden_files(entries):
            status = reading.git(*STATUS)
        return self._changed_tracked_files(status), set(path_text(untracked).split("\0")[:-1])

    def _changed_tracked_files(self, status: bytes) -> dict[str, bool | None]:
        tracked: dict[str, bool | None] = {}
        rewritten = []
        for record in path_text(status).split("\0"):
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
