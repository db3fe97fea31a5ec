"""Called workflows and inherited policies that live in other repositories.

The check, the pages and the stored facts quote these files to people who may have no access to
that repository. So a private file is read only where GitHub or the base branch has vouched for it,
and one that is absent, refused or invalid gives the same None.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import NamedTuple, TypeVar

from truegreen_app.gather.organisation import Inherited, read_organisation
from truegreen_app.github.actions import Run
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import (
    ForbiddenError,
    InstallationError,
    NotFoundError,
    RejectedError,
)
from truegreen_app.github.replies import RepositoryReply
from truegreen_app.github.shared_policies import SharedFile
from truegreen_core.documents.yaml import load_yaml
from truegreen_core.errors import InvalidFileError
from truegreen_core.policy.baseline import Baseline
from truegreen_core.policy.load import POLICY_PATHS, load_policy
from truegreen_core.policy.policy import Extends

_CALL = re.compile(r"(?P<repository>[^/@]+/[^/@]+)/(?P<path>[^@]+)@(?P<ref>.+)")
_GIT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")

T = TypeVar("T")


class RemoteFile(NamedTuple):
    blob: str
    content: bytes
    has_run: bool = False  # GitHub called this workflow here, and so all that it calls
    is_outdated: bool = False  # the last good version of a policy that cannot be used now


def resolved_calls(runs: Iterable[Run]) -> dict[str, str]:
    """The commit that GitHub took for each called workflow. A branch may have moved on since."""
    return {
        called.path.casefold(): called.sha
        for run in sorted(runs, key=lambda run: (run.run_started_at or run.created_at, run.id))
        for called in run.referenced_workflows or ()
    }


class RemoteReader:
    """Serves one evaluation. An outage is raised."""

    def __init__(self, client: RepositoryClient, resolved: Mapping[str, str]) -> None:
        self._client = client
        self._resolved = dict(resolved)
        self._listed: set[str] = set()
        self._describe = cache(lambda name: _unless_refused(lambda: client.describe(name)))
        self._file = cache(self._read)
        # In Python 3.11 a `cached_property` would hold one lock for all evaluations while it reads.
        self._inherited = cache(lambda: read_organisation(client))

    def workflow(
        self, key: str, head: str, *, on_base: bool, caller_ran: bool
    ) -> RemoteFile | None:
        """`head` is the commit whose runs can show that GitHub called a private one."""
        call = _CALL.fullmatch(key)
        if call is None:
            return None
        repository, path, ref = call.groups()

        def has_run() -> bool:
            # The base's version of a bumped workflow is needed to compare the two.
            ran = (each.partition("@")[0] for each in self._resolved)
            is_former = on_base and f"{repository}/{path}".casefold() in ran
            return caller_ran or is_former or key.casefold() in self._resolved

        if not has_run() and not self._is_open(repository):
            self._list_runs(head)
            if not has_run():
                return None
        # A workflow that another calls by `./` comes from its caller's commit.
        same_source = (
            sha
            for other, sha in self._resolved.items()
            if other.startswith(f"{repository}/".casefold())
            and other.endswith(f"@{ref}".casefold())
        )
        sha = self._resolved.get(key.casefold()) or next(same_source, ref)
        found = self._file(repository, path, sha)
        if found is None and key.casefold() in self._resolved:
            # It exists, and a single 404 would excuse every skipped or missing job in it.
            found = self._read(repository, path, sha)
        return found._replace(has_run=has_run()) if found else None

    def needs_the_base(self, parent: Extends) -> bool:
        """Whether this may be a private policy that can be read once the base branch names it."""
        owner, _, name = parent.repository.casefold().partition("/")
        if self._is_open(parent.repository) or owner != _owner(self._client.full_name):
            return False
        own = self._describe(self._client.full_name)
        return name == ".github" or bool(own and own.private)

    @property
    def inherited(self) -> Inherited:
        return self._inherited()

    def policy(
        self, parent: Extends, child: bytes, *, base_names_it: bool, is_base_tip: bool
    ) -> RemoteFile | None:
        """`child` is the content of the policy that extends `parent`."""
        found = self._current_policy(parent, base_names_it)
        shared, baseline = self._client.shared, self.inherited.baseline
        good = found if found and _is_a_policy(parent, found.content, child, baseline) else None
        if is_base_tip:
            shared.note_parent(str(parent), SharedFile(good.blob, good.content) if good else None)
        # A repository that has become public may no longer read what was kept for it.
        is_allowed = self._is_open(parent.repository) or self.needs_the_base(parent)
        if not good and base_names_it and is_allowed and (kept := shared.last_good(str(parent))):
            return RemoteFile(kept.blob, kept.content or b"", is_outdated=True)
        # The faults of a private file would quote it.
        return found if self._is_open(parent.repository) else good

    def _current_policy(self, parent: Extends, base_names_it: bool) -> RemoteFile | None:
        if self._is_open(parent.repository):
            return self._file(parent.repository, parent.path, parent.ref)
        if not base_names_it or not self.needs_the_base(parent):
            return None
        source = self._describe(parent.repository)
        # A name still leads to a repository that has been transferred to another owner.
        if source is None or _owner(source.full_name) != _owner(self._client.full_name):
            return None
        return self._file(parent.repository, parent.path, parent.ref)

    def _is_open(self, repository: str) -> bool:
        """Whether all who can read this repository can read that one."""
        source: RepositoryReply | None = self._describe(repository)
        return source is not None and (not source.private or source.id == self._client.id)

    def _list_runs(self, head: str) -> None:
        if head not in self._listed:
            self._listed.add(head)
            self._resolved = resolved_calls(self._client.actions.runs_on(head)) | self._resolved

    def _read(self, repository: str, path: str, ref: str | None) -> RemoteFile | None:
        def read() -> RemoteFile:
            return RemoteFile(*self._client.git.foreign_file(repository, path, ref))

        if ref and _GIT_ID.fullmatch(ref):
            key, memo = ("remote", repository, path, ref), self._client.memo
            return _unless_refused(lambda: memo.remember(key, read, lambda it: len(it.content)))
        return _unless_refused(read)


def blob_of(client: RepositoryClient, parent: Extends) -> str | None:
    """Only to tell whether the file has changed."""
    read = client.git.foreign_file
    return _unless_refused(lambda: read(parent.repository, parent.path, parent.ref)[0])


def _unless_refused(read: Callable[[], T]) -> T | None:
    try:
        return read()
    except InstallationError:
        raise
    except (NotFoundError, ForbiddenError, RejectedError):
        return None


def _owner(full_name: str) -> str:
    return full_name.casefold().partition("/")[0]


def _is_a_policy(parent: Extends, content: bytes, child: bytes, baseline: Baseline | None) -> bool:
    """Valid with its child, which may complete it, or alone, when the fault is the child's."""
    for extending in (child, f"extends: {parent.repository}"):
        try:
            document = load_yaml(str(parent), content)
            load_policy(POLICY_PATHS[0], extending, document, baseline)
        except InvalidFileError:
            continue
        # Any file of `#` lines reads as an empty policy.
        return bool(document.data) or parent.path in POLICY_PATHS
    return False
