"""The git side of a repository: refs, commits and pushes."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from truegreen_simulator.errors import ScenarioError
from truegreen_simulator.git import bare
from truegreen_simulator.git.history import History
from truegreen_simulator.git.objects import Files, Objects, Signature
from truegreen_simulator.state.verbs import verb

if TYPE_CHECKING:
    from truegreen_simulator.state.world import World

HEADS, TAGS = "refs/heads/", "refs/tags/"


class Branches(ABC):
    def __init__(self, github: World, default_branch: str, parent: Branches | None) -> None:
        self.github = github
        self.id = github.next_id()
        self.default_branch = default_branch
        self.path = github.folder / f"{self.id}.git"
        bare.create(self.path, default_branch)
        self.objects: Objects = parent.objects if parent else Objects(self.path)
        self.history: History = parent.history if parent else History(self.objects)
        self.refs: dict[str, str] = {}
        if parent:
            bare.share_objects(self.path, self.objects.folder)
            for ref, sha in parent.refs.items():
                if ref.startswith((HEADS, TAGS)):
                    self.write_ref(ref, sha)

    @abstractmethod
    def _after_push(self, ref: str, before: str | None, after: str | None, by: str) -> None: ...

    @property
    def clone_url(self) -> str:
        return self.path.as_uri()

    def qualify(self, name: str) -> str | None:
        candidates = (name, HEADS + name, TAGS + name, "refs/" + name)
        return next((ref for ref in candidates if ref in self.refs), None)

    def resolve(self, name: str) -> str | None:
        """The commit that a branch, a tag or a full id names."""
        ref = self.qualify(self.default_branch if name == "HEAD" else name)
        sha = self.objects.peel(self.refs[ref] if ref else name)
        return sha if self.objects.kind(sha) == "commit" else None

    def tip(self, name: str = "HEAD") -> str:
        sha = self.resolve(name)
        if sha is None:
            raise ScenarioError(f"No branch, tag or commit is named {name!r}")
        return sha

    def read(self, path: str, ref: str = "HEAD") -> bytes | None:
        entry = self.objects.find(self.tip(ref), path)
        return self.objects.read(entry.sha) if entry else None

    def signature(self, login: str) -> Signature:
        return Signature(login, f"{login}@users.noreply.example.com", self.github.clock.now())

    def write_commit(self, parent: str | None, files: Files, message: str, by: str) -> str:
        tree = self.objects.write_files(self.objects.commit(parent).tree if parent else None, files)
        return self.objects.write_commit(
            tree, [parent] if parent else [], message, self.signature(by)
        )

    def write_merge(self, ours: str, theirs: str, message: str, by: str) -> str:
        tree = self.history.merged_tree(ours, theirs, self.history.merge_base(ours, theirs))
        return self.objects.write_commit(tree, [ours, theirs], message, self.signature(by))

    def write_replayed(self, commits: list[str], onto: str, by: str) -> str:
        for commit in map(self.objects.commit, commits):
            if len(commit.parents) == 1:
                tree = self.history.merged_tree(onto, commit.sha, commit.parents[0])
                # Rebasing on GitHub always makes new ids, even within the same second.
                committer = self.signature(by)._replace(email="noreply@example.com")
                onto = self.objects.write_commit(tree, [onto], commit.message, committer)
        return onto

    def write_ref(self, ref: str, sha: str | None) -> None:
        bare.write_ref(self.path, ref, sha)
        if sha is None:
            self.refs.pop(ref, None)
        else:
            self.refs[ref] = sha

    @verb
    def push(self, ref: str, sha: str | None, *, by: str = "maintainer") -> None:
        """Point a branch, or any full ref, at a commit; None deletes it."""
        ref = ref if ref.startswith("refs/") else HEADS + ref
        before = self.refs.get(ref)
        if before != sha:
            self.write_ref(ref, sha)
            self._after_push(ref, before, sha, by)

    @verb
    def commit(
        self, branch: str, files: Files, message: str = "Change files", *, by: str = "maintainer"
    ) -> str:
        """Push one commit. A new branch starts from the default branch."""
        parent = self.refs.get(HEADS + branch) or self.resolve("HEAD")
        sha = self.write_commit(parent, files, message, by)
        self.push(branch, sha, by=by)
        return sha

    @verb
    def create_branch(self, name: str, start: str = "HEAD") -> str:
        self.push(name, self.tip(start))
        return self.tip(name)

    @verb
    def tag(self, name: str, target: str = "HEAD", *, message: str | None = None) -> str:
        """Tag a commit and return it. A message makes the tag annotated."""
        sha = commit = self.tip(target)
        if message is not None:
            sha = self.objects.write_tag(name, commit, message, self.signature("maintainer"))
        self.push(TAGS + name, sha)
        return commit

    @verb
    def receive_pushes(self, *, by: str = "author") -> None:
        """Take in whatever a real `git push` to `clone_url` has changed."""
        self.objects.load_pushed()
        on_disk = bare.read_refs(self.path)
        for ref in sorted(on_disk.keys() | self.refs.keys()):
            if ref.startswith((HEADS, TAGS)):
                self.push(ref, on_disk.get(ref), by=by)
