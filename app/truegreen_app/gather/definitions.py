"""Reads the policy, the workflows and all that they use, at the commits of a change."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from truegreen_app.gather.changed_files import changed_from_merge_base
from truegreen_app.gather.remote import RemoteFile, called_workflow, read_remote
from truegreen_app.gather.trees import Entries, children, files_under, lookup
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.git import TreeEntry
from truegreen_core.documents.yaml import MAX_BYTES
from truegreen_core.facts.definitions import WORKFLOW_FOLDER, Change, Definitions, is_workflow_path
from truegreen_core.governance.references import ACTION_FILES, references
from truegreen_core.policy.load import POLICY_PATHS, extends_reference

# For one commit. Files past this count as unreadable, so one pull request cannot drain the limit.
MAX_REMOTE_FILES = 100


@dataclass
class _Commit:
    """One commit's definitions while they are being collected."""

    sha: str
    root: str
    from_fork: bool
    files: Entries = field(default_factory=dict)
    remote: dict[str, str] = field(default_factory=dict)
    remote_tried: set[str] = field(default_factory=set)


@dataclass
class _Uses:
    """The local actions and root scripts named at any of the commits."""

    actions: set[str] = field(default_factory=set)
    root_files: set[str] = field(default_factory=set)


class DefinitionReader:
    """Serves one evaluation, and collects in `sources` the content that its facts need."""

    def __init__(
        self, client: RepositoryClient, resolved_calls: Mapping[str, str] | None = None
    ) -> None:
        self.sources: dict[str, bytes] = {}
        self._client = client
        self._git = client.git
        self._resolved_calls = resolved_calls or {}
        self._remote: dict[RemoteFile, tuple[str, bytes] | None] = {}

    def change(self, base_tip: str, head_sha: str, *, from_fork: bool = False) -> Change:
        comparison = self._git.compare(base_tip, head_sha)
        trusted = (comparison.merge_base_commit.sha, base_tip)
        merge_base, tip, head = self._read(trusted, head_sha, from_fork)
        files = changed_from_merge_base(self._client, comparison, head_sha)
        return Change(merge_base=merge_base, base_tip=tip, head=head, files=files)

    def files_at(self, sha: str, change: Change) -> dict[str, str]:
        """`Definitions.files` of an earlier head, over the same local actions as `change`."""
        if sha == change.head.commit:
            return change.head.files
        aside = DefinitionReader(self._client, self._resolved_calls)  # its sources are not facts
        aside._remote = self._remote
        return aside._read((change.merge_base.commit, change.base_tip.commit), sha, True)[-1].files

    def at(self, sha: str) -> Definitions:
        return self._read((), sha, False)[0]

    def _read(self, bases: Sequence[str], head: str, from_fork: bool) -> list[Definitions]:
        commits = {
            sha: _Commit(sha, self._git.commit(sha).tree.sha, from_fork and sha not in bases)
            for sha in (*bases, head)
        }
        uses = _Uses()
        for commit in commits.values():
            self._add_policy(commit)
            self._add_workflows(commit, uses)
        added: set[str] = set()
        while pending := uses.actions - added:
            added |= pending
            for commit in commits.values():
                for folder in sorted(pending):
                    self._add_action(commit, folder, uses)
        for commit in commits.values():
            for path in uses.root_files:
                self._add_path(commit, path)
        return [_frozen(commits[sha]) for sha in (*bases, head)]

    def _add_policy(self, commit: _Commit) -> None:
        for path in POLICY_PATHS:
            content = self._add_source(commit, path)
            if content is not None and (parent := extends_reference(path, content)):
                file = RemoteFile(str(parent), parent.repository, parent.path, parent.ref)
                self._add_remote(commit, file)

    def _add_workflows(self, commit: _Commit, uses: _Uses) -> None:
        for path in self._workflow_paths(commit):
            self._follow(commit, path, self._add_source(commit, path), uses)

    def _workflow_paths(self, commit: _Commit) -> Iterator[str]:
        found = lookup(self._git, commit.root, WORKFLOW_FOLDER.rstrip("/"))
        if found and found[1].type == "tree":
            paths = (WORKFLOW_FOLDER + name for name in children(self._git, found[1].sha))
            yield from filter(is_workflow_path, paths)

    def _add_action(self, commit: _Commit, folder: str, uses: _Uses) -> None:
        # The root action's folder is the whole repository: only the files that it names count.
        if folder:
            self._add_path(commit, folder)
        for name in ACTION_FILES:
            path = f"{folder}/{name}" if folder else name
            self._follow(commit, path, self._add_source(commit, path), uses)

    def _follow(self, commit: _Commit, path: str, content: bytes | None, uses: _Uses) -> None:
        if content is None:
            return
        used = references(path, content)
        uses.actions |= used.local_actions
        uses.root_files |= used.root_action_files
        for key in sorted(used.remote_workflows):
            if file := called_workflow(key, self._resolved_calls):
                self._follow(commit, key, self._add_remote(commit, file), uses)

    def _add_path(self, commit: _Commit, path: str) -> None:
        """Adds a file, or every file of a folder."""
        found = lookup(self._git, commit.root, path)
        if found and found[1].type == "tree":
            commit.files.update(files_under(self._git, found[1].sha, f"{path}/"))
        elif found:
            commit.files[found[0]] = found[1]

    def _add_source(self, commit: _Commit, path: str) -> bytes | None:
        found = lookup(self._git, commit.root, path)
        if found is None or found[0] != path or found[1].type != "blob":
            return None
        commit.files[path] = found[1]
        return self._content(found[1])

    def _content(self, entry: TreeEntry) -> bytes | None:
        if (entry.size or 0) > MAX_BYTES:
            return None
        self.sources[entry.sha] = self._git.blob(entry.sha)
        return self.sources[entry.sha]

    def _add_remote(self, commit: _Commit, file: RemoteFile) -> bytes | None:
        """The content of a file that is new to this commit and can be read."""
        if file.key in commit.remote_tried or len(commit.remote_tried) >= MAX_REMOTE_FILES:
            return None
        commit.remote_tried.add(file.key)
        if file not in self._remote:
            # The check quotes these files, so a fork must not get to name a private one. What the
            # base names has been read by now.
            public_only = commit.from_fork and not file.resolved_by_github
            found = read_remote(self._client, file, public_only=public_only)
            if found is None and public_only:
                return None
            self._remote[file] = found
        if (found := self._remote[file]) is None:
            return None
        blob, content = found
        commit.remote[file.key] = blob
        self.sources[blob] = content
        return content


def _frozen(commit: _Commit) -> Definitions:
    files = {path: commit.files[path].sha for path in sorted(commit.files)}
    return Definitions(commit=commit.sha, files=files, remote=commit.remote)


def definitions_at(client: RepositoryClient, head_sha: str, base_ref: str) -> Definitions:
    """The definitions of a pull request's head. An approval is bound to their `files`."""
    return DefinitionReader(client).change(client.git.branch_tip(base_ref), head_sha).head
