"""Refs, commits, trees and blobs. Whatever a git id fixes is read once."""

import re
from base64 import b64decode
from dataclasses import dataclass
from datetime import datetime

from truegreen_app.github.cache import Memo
from truegreen_app.github.errors import NotFoundError, RejectedError
from truegreen_app.github.replies import Reply
from truegreen_app.github.session import ApiSession, quoted

MERGE_QUEUE_PREFIX = "gh-readonly-queue/"
QUEUE_ENTRY = re.compile(rf"{MERGE_QUEUE_PREFIX}(?P<base>.+)/pr-(?P<number>\d+)-[0-9a-f]+$")
COMPARE_FILE_LIMIT = 300  # compare stops here, and does not say so

# The oldest come first, so the head of a longer change costs a call of its own.
COMPARED_COMMITS = 30

# In memory, without the text of a path or a message.
_BYTES_PER_COMMIT, _BYTES_PER_COMPARED_FILE, _BYTES_PER_TREE_ENTRY = 2700, 700, 260


class Pointer(Reply):
    sha: str


class Ref(Reply):
    ref: str
    object: Pointer

    @property
    def branch(self) -> str:
        return self.ref.removeprefix("refs/heads/")


class Signature(Reply):
    date: datetime | None = None


class Commit(Reply):
    sha: str
    message: str = ""
    tree: Pointer
    parents: tuple[Pointer, ...] = ()
    committer: Signature | None = None


@dataclass(frozen=True, slots=True)  # As a model, it would take twice the memory and more.
class TreeEntry:
    path: str
    mode: str
    type: str  # blob, tree, or commit for a submodule
    sha: str
    size: int | None = None


class Tree(Reply):
    tree: tuple[TreeEntry, ...]
    truncated: bool = False


class ComparedFile(Reply):
    filename: str
    status: str = "modified"
    previous_filename: str | None = None


class Comparison(Reply):
    merge_base_commit: Pointer
    files: tuple[ComparedFile, ...] | None = None

    @property
    def may_be_cut(self) -> bool:
        return self.files is None or len(self.files) >= COMPARE_FILE_LIMIT


class _CommitDetails(Reply):
    message: str = ""
    tree: Pointer
    committer: Signature | None = None


class _ListedCommit(Pointer):
    commit: _CommitDetails
    parents: tuple[Pointer, ...] = ()

    def as_commit(self) -> Commit:
        return Commit(sha=self.sha, parents=self.parents, **dict(self.commit))


class ComparisonReply(Comparison):
    base_commit: _ListedCommit
    merge_base_commit: _ListedCommit
    commits: tuple[_ListedCommit, ...] = ()


class _Blob(Reply):
    content: str


class _File(Reply):
    sha: str
    type: str
    size: int
    content: str = ""


class Git:
    def __init__(self, session: ApiSession, root: str, memo: Memo) -> None:
        self._session = session
        self._root = root
        self._memo = memo
        # Definition files, by path, to take in place of any commit's own. None hides one.
        self.stand_ins: dict[str, TreeEntry | None] = {}
        # For a root tree, another one and the only names in which the two differ.
        self.alike: dict[str, tuple[str, frozenset[str]]] = {}

    def branch_tip(self, branch: str) -> str:
        return self._session.get(f"{self._root}/git/ref/heads/{quoted(branch)}", Ref).object.sha

    def tip_if_any(self, branch: str) -> str | None:
        try:
            return self.branch_tip(branch)
        except (NotFoundError, RejectedError):  # an empty repository answers 409
            return None

    def is_ancestor(self, commit: str, tip: str) -> bool:
        """Or the same commit. GitHub answers 404 if they share no history, and while it lags."""
        return commit == tip or self.compare(tip, commit).merge_base_commit.sha == commit

    def merge_queue_refs(self, base_ref: str | None = None) -> list[Ref]:
        """The merge groups that exist now, for one target branch or for all."""
        prefix = MERGE_QUEUE_PREFIX + (f"{base_ref}/" if base_ref else "")
        path = f"{self._root}/git/matching-refs/heads/{quoted(prefix.removesuffix('/'))}"
        return [ref for ref in self._session.pages(path, Ref) if ref.branch.startswith(prefix)]

    def commit(self, sha: str) -> Commit:
        return self._memo.remember(
            ("commit", sha),
            lambda: self._session.get_once(f"{self._root}/git/commits/{quoted(sha)}", Commit),
            _size_of_commit,
        )

    def tree(self, sha: str, *, recursive: bool = False) -> Tree:
        path = f"{self._root}/git/trees/{quoted(sha)}"
        return self._memo.remember(
            ("tree", sha, recursive),
            # Any value of `recursive`, even 0, turns it on.
            lambda: self._session.get_once(path, Tree, recursive=1 if recursive else None),
            lambda tree: sum(_BYTES_PER_TREE_ENTRY + len(entry.path) for entry in tree.tree),
        )

    def blob(self, sha: str) -> bytes:
        path = f"{self._root}/git/blobs/{quoted(sha)}"
        return self._memo.remember(
            ("blob", sha), lambda: b64decode(self._session.get_once(path, _Blob).content), len
        )

    def compare(self, base_sha: str, head_sha: str) -> Comparison:
        """The merge base of two commits, and the files changed from it to the head."""
        return self._memo.remember(
            ("compare", base_sha, head_sha),
            lambda: self._read_comparison(base_sha, head_sha),
            lambda comparison: (1 + len(comparison.files or ())) * _BYTES_PER_COMPARED_FILE,
        )

    def _read_comparison(self, base_sha: str, head_sha: str) -> Comparison:
        """The reply describes both commits and their merge base, which saves a call for each."""
        path = f"{self._root}/compare/{quoted(base_sha)}...{quoted(head_sha)}"
        # Paging cuts only the commits. The files are all on page one.
        reply = self._session.get_once(path, ComparisonReply, per_page=COMPARED_COMMITS)
        for listed in (reply.base_commit, reply.merge_base_commit, *reply.commits[-1:]):
            commit = listed.as_commit()
            self._memo.keep(("commit", commit.sha), commit, _size_of_commit(commit))
        merge_base = Pointer(sha=reply.merge_base_commit.sha)
        return Comparison(merge_base_commit=merge_base, files=reply.files)

    def foreign_file(self, full_name: str, path: str, ref: str | None) -> tuple[str, bytes]:
        """The blob id and content of a file in any repository. No `ref` means its default."""
        url = f"repos/{quoted(full_name)}/contents/{quoted(path)}"
        file = self._session.get_unless_list(url, _File, ref=ref)
        # A folder comes as a list, and a file over 1 MB without its content.
        if file is None or file.type != "file" or (file.size and not file.content):
            raise NotFoundError(f"{full_name} has no readable file {path}.")
        return file.sha, b64decode(file.content)


def _size_of_commit(commit: Commit) -> int:
    return _BYTES_PER_COMMIT + len(commit.message)
