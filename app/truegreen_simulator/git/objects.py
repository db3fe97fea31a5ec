"""The objects of a repository and its forks: on disk for git, in memory for replies.

Objects are written directly, since a process for each would dominate a scenario's time.
"""

import hashlib
import io
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from truegreen_simulator.git.process import git

TREE, FILE, EXECUTABLE, SYMLINK, SUBMODULE = "040000", "100644", "100755", "120000", "160000"


class Entry(NamedTuple):
    mode: str
    sha: str

    @property
    def kind(self) -> str:
        return {TREE: "tree", SUBMODULE: "commit"}.get(self.mode, "blob")


@dataclass(frozen=True)
class Special:
    """An EXECUTABLE, a SYMLINK (content is its target) or a SUBMODULE (content is its commit)."""

    mode: str
    content: str


Files = Mapping[str, str | bytes | Special | None]


class Signature(NamedTuple):
    name: str
    email: str
    time: datetime

    def __str__(self) -> str:
        return f"{self.name} <{self.email}> {int(self.time.timestamp())} +0000"

    @classmethod
    def parse(cls, line: str) -> "Signature":
        name, _, rest = line.partition(" <")
        email, _, when = rest.partition("> ")
        return cls(name, email, datetime.fromtimestamp(int(when.split()[0]), UTC))


class Commit(NamedTuple):
    sha: str
    tree: str
    parents: tuple[str, ...]
    author: Signature
    committer: Signature
    message: str


class Objects:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._objects: dict[str, tuple[str, bytes]] = {}
        self._commits: dict[str, Commit] = {}
        self._trees: dict[str, dict[str, Entry]] = {}

    def kind(self, sha: str) -> str | None:
        return self._objects[sha][0] if sha in self._objects else None

    def read(self, sha: str) -> bytes:
        return self._objects[sha][1]

    def write(self, kind: str, content: bytes) -> str:
        framed = f"{kind} {len(content)}\0".encode() + content
        sha = hashlib.sha1(framed, usedforsecurity=False).hexdigest()
        if sha not in self._objects:
            path = self.folder / "objects" / sha[:2] / sha[2:]
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(zlib.compress(framed, 1))
            self._objects[sha] = (kind, content)
        return sha

    def load_pushed(self) -> None:
        """Read the objects that a real `git push` has added."""
        listed = git(self.folder, "cat-file", "--batch-all-objects", "--batch-check=%(objectname)")
        new = [sha for sha in listed.decode().split() if sha not in self._objects]
        batch = io.BytesIO(git(self.folder, "cat-file", "--batch", stdin="\n".join(new).encode()))
        for sha in new:
            _, kind, size = batch.readline().decode().split()
            self._objects[sha] = (kind, batch.read(int(size) + 1)[:-1])

    def headers(self, sha: str) -> tuple[dict[str, list[str]], str]:
        """The fields and the message of a commit or a tag."""
        head, _, message = self.read(sha).decode(errors="replace").partition("\n\n")
        fields = defaultdict(list)
        for line in head.split("\n"):
            name, _, value = line.partition(" ")
            fields[name].append(value)
        return fields, message.rstrip("\n")

    def commit(self, sha: str) -> Commit:
        if sha not in self._commits:
            fields, message = self.headers(sha)
            author, committer = (Signature.parse(fields[key][0]) for key in ("author", "committer"))
            self._commits[sha] = Commit(
                sha, fields["tree"][0], tuple(fields["parent"]), author, committer, message
            )
        return self._commits[sha]

    def peel(self, sha: str) -> str:
        while self.kind(sha) == "tag":
            sha = self.headers(sha)[0]["object"][0]
        return sha

    def write_commit(self, tree: str, parents: list[str], message: str, by: Signature) -> str:
        lines = [f"tree {tree}", *(f"parent {parent}" for parent in parents)]
        lines += [f"author {by}", f"committer {by}", "", message, ""]
        return self.write("commit", "\n".join(lines).encode())

    def write_tag(self, name: str, commit: str, message: str, by: Signature) -> str:
        text = f"object {commit}\ntype commit\ntag {name}\ntagger {by}\n\n{message}\n"
        return self.write("tag", text.encode())

    def tree(self, sha: str | None) -> dict[str, Entry]:
        if sha is None:
            return {}
        if sha not in self._trees:
            content, start, entries = self.read(sha), 0, {}
            while start < len(content):
                end = content.index(b"\0", start)
                mode, name = content[start:end].decode(errors="replace").split(" ", 1)
                start = end + 21
                entries[name] = Entry(mode.zfill(6), content[end + 1 : start].hex())
            self._trees[sha] = entries
        return self._trees[sha]

    def walk(self, tree: str, prefix: str = "") -> Iterator[tuple[str, Entry]]:
        for name, entry in self.tree(tree).items():
            yield prefix + name, entry
            if entry.mode == TREE:
                yield from self.walk(entry.sha, f"{prefix}{name}/")

    def find(self, commit: str, path: str) -> Entry | None:
        entry: Entry | None = Entry(TREE, self.commit(commit).tree)
        for name in filter(None, path.split("/")):
            entry = self.tree(entry.sha).get(name) if entry and entry.mode == TREE else None
        return entry

    def write_files(self, tree: str | None, files: Files) -> str:
        edits = {path: self._write_file(content) for path, content in files.items()}
        return self.write_tree(self._edit(tree, edits))

    def write_tree(self, entries: dict[str, Entry]) -> str:
        def git_order(name: str) -> bytes:
            return name.encode() + (b"/" if entries[name].mode == TREE else b"")

        rows = (
            f"{entries[name].mode.lstrip('0')} {name}\0".encode() + bytes.fromhex(entries[name].sha)
            for name in sorted(entries, key=git_order)
        )
        return self.write("tree", b"".join(rows))

    def _write_file(self, content: str | bytes | Special | None) -> Entry | None:
        match content:
            case None:
                return None
            case Special(mode, text) if mode == SUBMODULE:
                return Entry(mode, text)
            case Special(mode, text):
                return Entry(mode, self.write("blob", text.encode()))
            case str():
                return Entry(FILE, self.write("blob", content.encode()))
            case _:
                return Entry(FILE, self.write("blob", content))

    def _edit(self, tree: str | None, edits: dict[str, Entry | None]) -> dict[str, Entry]:
        entries: dict[str, Entry | None] = dict(self.tree(tree))
        folders: dict[str, dict[str, Entry | None]] = defaultdict(dict)
        for path, entry in edits.items():
            name, _, rest = path.partition("/")
            if rest:
                folders[name][rest] = entry
            else:
                entries[name] = entry
        for name, inner_edits in folders.items():
            old = entries.get(name)
            old_tree = old.sha if old and old.mode == TREE else None
            if inner := self._edit(old_tree, inner_edits):
                entries[name] = Entry(TREE, self.write_tree(inner))
            elif old_tree:
                entries[name] = None
        return {name: entry for name, entry in entries.items() if entry}
