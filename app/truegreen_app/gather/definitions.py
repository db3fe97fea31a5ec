"""Reads the policy, the workflows and all that they use, at the commits of a change."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from truegreen_app.gather.changed_files import changed_from_merge_base
from truegreen_app.gather.organisation import Inherited
from truegreen_app.gather.prefetch import prefetch_actions, prefetch_definitions
from truegreen_app.gather.remote import RemoteFile, RemoteReader
from truegreen_app.gather.trees import LINK_MODE, Entries, children, files_under, lookup, resolve
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import NotFoundError, RejectedError
from truegreen_app.github.git import TreeEntry
from truegreen_app.github.together import together
from truegreen_core.documents.yaml import MAX_BYTES
from truegreen_core.facts.definitions import Change, Definitions
from truegreen_core.governance.changes.versions import is_bump
from truegreen_core.governance.revision import Revisions
from truegreen_core.governance.scripts.changes import ScriptChange, starts_at_both_ends
from truegreen_core.governance.scripts.files import is_script_file
from truegreen_core.policy.baseline import ORGANISATION_PATH, speaks_for_its_owner
from truegreen_core.policy.load import POLICY_PATHS, extends_reference
from truegreen_core.policy.policy import Extends
from truegreen_core.workflows.paths import WORKFLOW_FOLDER, is_workflow_path
from truegreen_core.workflows.used_files import ACTION_FILES, references

# For one commit. Files past this count as unreadable, so one pull request cannot drain the limit.
MAX_REMOTE_FILES = 100
# For one local action. Of links past this, only the link itself is watched.
MAX_LINKS = 100


@dataclass
class _Commit:
    """One commit's definitions while they are being collected."""

    sha: str
    root: str
    head: str  # of the change that it is read for
    bases: Sequence[str]  # that change's merge base and base tip; none for a commit by itself
    files: Entries = field(default_factory=dict)
    remote: dict[str, str] = field(default_factory=dict)
    remote_tried: set[str] = field(default_factory=set)
    withheld_parent: str | None = None
    outdated: list[str] = field(default_factory=list)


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
        self._remote = RemoteReader(client, resolved_calls or {})

    def change(self, base_tip: str, head_sha: str) -> Change:
        compare = partial(self._git.compare, base_tip, head_sha)
        self._prefetch(lambda: (compare().merge_base_commit.sha, base_tip, head_sha))
        comparison = compare()
        trusted = (comparison.merge_base_commit.sha, base_tip)
        merge_base, tip, head = self._read(trusted, head_sha)
        files = changed_from_merge_base(self._client, comparison, head_sha)
        change = Change(merge_base=merge_base, base_tip=tip, head=head, files=files)
        scripts = self._read_scripts(change)
        ends = {"merge_base": merge_base, "base_tip": tip, "head": head}
        return change.model_copy(update={k: self._with(end, scripts) for k, end in ends.items()})

    def files_at(self, sha: str, change: Change) -> dict[str, str]:
        """`Definitions.files` of an earlier head, over the same local actions as `change`."""
        if sha == change.head.commit:
            return change.head.files
        aside = DefinitionReader(self._client)  # its sources are not facts
        aside._remote = self._remote
        earlier = aside._read((change.merge_base.commit, change.base_tip.commit), sha)[-1]
        scripts = filter(is_script_file, {*change.merge_base.files, *change.head.files})
        return self._with(earlier, scripts).files

    def at(self, sha: str) -> Definitions:
        self._prefetch(lambda: [sha])
        return self._read((), sha)[0]

    def _prefetch(self, commits: Callable[[], Sequence[str]]) -> None:
        """To learn which commits are meant may itself take a call."""
        together(lambda: prefetch_definitions(self._git, commits()), lambda: self._remote.inherited)

    def _read_scripts(self, change: Change) -> set[str]:
        """Reads what jobs and checks start, if the change may touch a script. Gives the paths."""
        touched = set(filter(is_script_file, change.files.paths))
        if change.files.complete and not touched:
            return set()
        paths: set[str] = set()

        def read(commit: str, path: str) -> bytes | None:
            paths.add(path)
            entry = self._file_at(self._git.commit(commit).tree.sha, path)
            return (self._content(entry) or b"") if entry else None

        before, after = change.merge_base, change.head
        known = (path for end in (before, change.base_tip) for path in (*end.files, *end.remote))
        workflows = {path for path in known if WORKFLOW_FOLDER in path}
        starts = starts_at_both_ends(Revisions.of(change, self.sources), workflows)
        readers = partial(read, before.commit), partial(read, after.commit)
        ScriptChange(*starts, *readers, touched).losses()  # for what it reads: the rules decide
        for path in paths & touched:
            for each in readers:
                each(path)
        return paths

    def _with(self, definitions: Definitions, paths: Iterable[str]) -> Definitions:
        files = dict(definitions.files)
        for path in paths:
            if entry := self._file_at(self._git.commit(definitions.commit).tree.sha, path):
                files.setdefault(path, entry.sha)
        return definitions.model_copy(update={"files": dict(sorted(files.items()))})

    def policy_at(self, sha: str) -> Definitions:
        """Without the workflows."""
        commit = _Commit(sha, self._git.commit(sha).tree.sha, sha, (sha,))
        self._add_policy(commit)
        return _frozen(commit, self._remote.inherited)

    def _read(self, bases: Sequence[str], head: str) -> list[Definitions]:
        commits = {
            sha: _Commit(sha, self._git.commit(sha).tree.sha, head, bases) for sha in (*bases, head)
        }
        uses = _Uses()
        for commit in commits.values():
            self._add_policy(commit)
            if speaks_for_its_owner(self._client.full_name):
                self._add_source(commit, ORGANISATION_PATH)
            self._add_workflows(commit, uses)
        added: set[str] = set()
        while pending := uses.actions - added:
            added |= pending
            prefetch_actions(self._git, [commit.root for commit in commits.values()], pending)
            for commit in commits.values():
                for folder in sorted(pending):
                    self._add_action(commit, folder, uses)
        for commit in commits.values():
            for path in uses.root_files:
                self._add_path(commit, path)
        return [_frozen(commits[sha], self._remote.inherited) for sha in (*bases, head)]

    def _add_policy(self, commit: _Commit) -> None:
        for path in POLICY_PATHS:
            content = self._add_source(commit, path)
            if content is not None and (parent := extends_reference(path, content)):
                is_withheld = self._remote.needs_the_base(parent) and not self._base_names(
                    commit, parent
                )
                if is_withheld and path == next(iter(commit.files)):  # the policy in force
                    commit.withheld_parent = str(parent)
                is_base_tip = commit.sha in commit.bases[-1:]
                found = self._remote.policy(
                    parent, content, base_names_it=not is_withheld, is_base_tip=is_base_tip
                )
                commit.outdated += [str(parent)] if found and found.is_outdated else []
                self._add_remote(commit, str(parent), found)

    def _base_names(self, commit: _Commit, parent: Extends) -> bool:
        """Whether the base branch extends this policy, or a release that this one is a bump of."""
        for sha in commit.bases or self._default_branch_bases(commit.sha):
            named = self._parent_at(sha)
            if named and (named == parent or is_bump(_as_uses(named), _as_uses(parent))):
                return True
        return False

    def _default_branch_bases(self, sha: str) -> Iterator[str]:
        yield (tip := self._git.branch_tip(self._client.describe().default_branch))
        with suppress(NotFoundError, RejectedError):  # they share no history
            yield self._git.compare(tip, sha).merge_base_commit.sha

    def _parent_at(self, sha: str) -> Extends | None:
        root = self._git.commit(sha).tree.sha
        for path in POLICY_PATHS:
            if entry := self._file_at(root, path):
                is_small = (entry.size or 0) <= MAX_BYTES
                return extends_reference(path, self._git.blob(entry.sha)) if is_small else None
        return None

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
            entry = resolve(self._git, commit.root, path)
            if entry and entry.type == "blob":
                commit.files[path] = entry
                self._follow(commit, path, self._content(entry), uses)

    def _follow(
        self, commit: _Commit, path: str, content: bytes | None, uses: _Uses, has_run: bool = False
    ) -> None:
        if content is None:
            return
        used = references(path, content)
        uses.actions |= used.local_actions
        uses.root_files |= used.root_action_files
        for key in sorted(used.remote_workflows):
            if key in commit.remote_tried or len(commit.remote_tried) >= MAX_REMOTE_FILES:
                continue
            commit.remote_tried.add(key)
            on_base = commit.sha in commit.bases
            if found := self._remote.workflow(
                key, commit.head, on_base=on_base, caller_ran=has_run
            ):
                self._add_remote(commit, key, found)
                self._follow(commit, key, found.content, uses, found.has_run)

    def _add_path(self, commit: _Commit, path: str) -> None:
        """Adds a file, or every file of a folder and what its links lead to."""
        files = self._files_at(commit.root, path)
        for link in [name for name, entry in files.items() if entry.mode == LINK_MODE][:MAX_LINKS]:
            files |= self._files_at(commit.root, link)
        commit.files.update(files)

    def _files_at(self, root: str, path: str) -> Entries:
        entry = resolve(self._git, root, path)
        if entry and entry.type == "tree":
            return dict(files_under(self._git, entry.sha, f"{path}/"))
        return {path: entry} if entry else {}

    def _file_at(self, root: str, path: str) -> TreeEntry | None:
        if path in self._git.stand_ins:
            return self._git.stand_ins[path]
        found = lookup(self._git, root, path)
        return found[1] if found and found[0] == path and found[1].type == "blob" else None

    def _add_source(self, commit: _Commit, path: str) -> bytes | None:
        entry = self._file_at(commit.root, path)
        if entry is None:
            return None
        commit.files[path] = entry
        return self._content(entry)

    def _content(self, entry: TreeEntry) -> bytes | None:
        if (entry.size or 0) > MAX_BYTES:
            return None
        self.sources[entry.sha] = self._git.blob(entry.sha)
        return self.sources[entry.sha]

    def _add_remote(self, commit: _Commit, key: str, found: RemoteFile | None) -> None:
        if found:
            commit.remote[key] = found.blob
            self.sources[found.blob] = found.content


def _as_uses(parent: Extends) -> str:
    return f"{parent.repository}/{parent.path}@{parent.ref or 'HEAD'}"


def _frozen(commit: _Commit, inherited: Inherited) -> Definitions:
    files = {path: commit.files[path].sha for path in sorted(commit.files)}
    return Definitions(
        commit=commit.sha,
        files=files,
        remote=commit.remote,
        organisation=inherited.baseline,
        outdated=(*inherited.outdated, *commit.outdated),
        withheld_parent=commit.withheld_parent,
    )
