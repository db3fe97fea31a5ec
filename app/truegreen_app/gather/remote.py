"""Called workflows and inherited policies that live in other repositories."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from truegreen_app.github.actions import Run
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import (
    ForbiddenError,
    InstallationError,
    NotFoundError,
    RejectedError,
)

_CALL = re.compile(r"(?P<repository>[^/@]+/[^/@]+)/(?P<path>[^@]+)@(?P<ref>.+)")
_GIT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


@dataclass(frozen=True)
class RemoteFile:
    key: str  # in `Definitions.remote`
    repository: str
    path: str
    ref: str | None
    resolved_by_github: bool = False  # a run of this commit has called it


def resolved_calls(runs: Iterable[Run]) -> dict[str, str]:
    """The commit that GitHub took for each called workflow. A branch may have moved on since."""
    return {
        called.path.casefold(): called.sha
        for run in sorted(runs, key=lambda run: (run.run_started_at or run.created_at, run.id))
        for called in run.referenced_workflows or ()
    }


def called_workflow(key: str, resolved: Mapping[str, str]) -> RemoteFile | None:
    call = _CALL.fullmatch(key)
    if call is None:
        return None
    repository, ref = call["repository"], call["ref"]
    # A workflow that another calls by `./` comes from its caller's commit.
    same_source = (
        sha
        for other, sha in resolved.items()
        if other.startswith(f"{repository}/".casefold()) and other.endswith(f"@{ref}".casefold())
    )
    sha = resolved.get(key.casefold())
    return RemoteFile(key, repository, call["path"], sha or next(same_source, ref), sha is not None)


def read_remote(
    client: RepositoryClient, file: RemoteFile, *, public_only: bool
) -> tuple[str, bytes] | None:
    """The blob id and content, or None if the App may not read it. An outage is raised."""

    def read() -> tuple[str, bytes]:
        return client.git.foreign_file(file.repository, file.path, file.ref)

    try:
        if public_only and client.describe(file.repository).private:
            return None
        if file.ref and _GIT_ID.fullmatch(file.ref):
            key = ("remote", file.repository, file.path, file.ref)
            return client.memo.remember(key, read, lambda found: len(found[1]))
        return read()
    except InstallationError:
        raise
    except (NotFoundError, ForbiddenError, RejectedError):
        return None
