"""Finds the trunk, and the commit at which the current branch left it."""

from dataclasses import dataclass

from truegreen_action.git.repository import GitError, Repository

_USUAL_TRUNKS = (
    "refs/remotes/origin/HEAD",
    "refs/remotes/origin/main",
    "refs/remotes/origin/master",
    "refs/remotes/origin/trunk",
    "refs/heads/main",
    "refs/heads/master",
    "refs/heads/trunk",
)


@dataclass(frozen=True)
class Trunk:
    name: str
    commit: str
    is_named: bool = False


def find_trunk(repository: Repository, named: str | None = None) -> Trunk | None:
    """The named revision, else the remote's default branch, else a usual name. Never fetches."""
    if named is not None:
        commit = repository.commit(named)
        if commit is None:
            raise GitError(f"`{named}` names no commit here. Fetch it, or correct `--base`.")
        return Trunk(named, commit, is_named=True)
    listed = repository.git("for-each-ref", "--format=%(refname) %(objectname)", *_USUAL_TRUNKS)
    commits = dict(line.split(" ") for line in listed.decode(errors="replace").splitlines())
    for ref in _USUAL_TRUNKS:
        if ref in commits:
            return Trunk(ref.split("/", 2)[2], commits[ref])
    return None


def find_base(repository: Repository, trunk: Trunk | None) -> str | None:
    """The merge base. None without a trunk, or where a shallow clone does not reach it."""
    return repository.ask("merge-base", "HEAD", trunk.commit) if trunk else None


def is_on_trunk(repository: Repository, branch: str | None, trunk: Trunk, base: str) -> bool:
    """Whether there is no branch whose change the merge base could measure."""
    if trunk.is_named:
        return False
    if branch is None:
        return repository.head() == base
    name = trunk.name
    if name == "origin/HEAD":
        name = repository.ask("symbolic-ref", "-q", "--short", "refs/remotes/origin/HEAD") or ""
    return branch == name.removeprefix("origin/")


def current_branch(repository: Repository) -> str | None:
    ref = repository.ask("symbolic-ref", "-q", "HEAD")
    return ref and ref.removeprefix("refs/heads/")
