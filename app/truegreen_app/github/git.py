"""Refs, commits, trees and blobs. Whatever a git id fixes is read once."""

import re
from base64 import b64decode
from datetime import datetime

from truegreen_app.github.cache import Memo
from truegreen_app.github.errors import NotFoundError, RejectedError
from truegreen_app.github.replies import Reply
from truegreen_app.github.session import ApiSession, quoted

MERGE_QUEUE_PREFIX = "gh-readonly-queue/"
QUEUE_ENTRY = re.compile(rf"{MERGE_QUEUE_PREFIX}(?P<base>.+)/pr-(?P<number>\d+)-[0-9a-f]+$")
COMPARE_FILE_LIMIT = 300  # compare stops here, and does not say so

_BYTES_PER_ENTRY = 700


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


class TreeEntry(Reply):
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
            lambda commit: len(commit.message) + 3 * _BYTES_PER_ENTRY,
        )

    def tree(self, sha: str, *, recursive: bool = False) -> Tree:
        path = f"{self._root}/git/trees/{quoted(sha)}"
        return self._memo.remember(
            ("tree", sha, recursive),
            # Any value of `recursive`, even 0, turns it on.
            lambda: self._session.get_once(path, Tree, recursive=1 if recursive else None),
            lambda tree: len(tree.tree) * _BYTES_PER_ENTRY,
        )

    def blob(self, sha: str) -> bytes:
        path = f"{self._root}/git/blobs/{quoted(sha)}"
        return self._memo.remember(
            ("blob", sha), lambda: b64decode(self._session.get_once(path, _Blob).content), len
        )

    def compare(self, base_sha: str, head_sha: str) -> Comparison:
        """The merge base of two commits, and the files changed from it to the head."""
        path = f"{self._root}/compare/{quoted(base_sha)}...{quoted(head_sha)}"
        return self._memo.remember(
            ("compare", base_sha, head_sha),
            # Paging cuts only the commits, which are not needed. The files are all on page one.
            lambda: self._session.get_once(path, Comparison, per_page=1),
            lambda comparison: len(comparison.files or ()) * _BYTES_PER_ENTRY,
        )

    def foreign_file(self, full_name: str, path: str, ref: str | None) -> tuple[str, bytes]:
        """The blob id and content of a file in any repository. No `ref` means its default."""
        url = f"repos/{quoted(full_name)}/contents/{quoted(path)}"
        file = self._session.get_unless_list(url, _File, ref=ref)
        # A folder comes as a list, and a file over 1 MB without its content.
        if file is None or file.type != "file" or (file.size and not file.content):
            raise NotFoundError(f"{full_name} has no readable file {path}.")
        return file.sha, b64decode(file.content)
