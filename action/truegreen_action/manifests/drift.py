"""Finds checks that would be left out when a package that theirs depends on changes."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from truegreen_action.git.repository import Repository
from truegreen_action.manifests.formats import FORMATS
from truegreen_action.manifests.project import Project
from truegreen_action.manifests.workspaces import (
    Member,
    PackageWorkspace,
    find_workspaces,
    reachable,
)
from truegreen_core.policy.globs import GlobSet
from truegreen_core.policy.inputs.coverage import Coverage
from truegreen_core.policy.policy import Check, CheckKind, Policy


class Drift(NamedTuple):
    check: str
    cause: str
    fix: str


def _may_drift(root: Path, check: Check) -> bool:
    """Whether a workspace lies around a check's inputs. It lists no files, so it is quick."""
    if not _uses_dependencies(check):
        return False
    starts = [PurePosixPath(each.lstrip("/")) for each in (check.working_directory, *check.inputs)]
    for folder in {folder for start in starts for folder in (start, *start.parents)}:
        for name, word in (pair for each in FORMATS for pair in each.roots.items()):
            with suppress(OSError, ValueError):
                if word in (root / folder / name).read_bytes().replace(b"\0", b""):
                    return True
    return False


def find_drift(repository: Repository, policy: Policy, names: Iterable[str]) -> Iterator[Drift]:
    """Raises InvalidFileError for a manifest that cannot be read."""
    names = [name for name in names if _may_drift(repository.root, policy.checks[name])]
    if not names:
        return
    coverage = Coverage(policy)
    for workspace in find_workspaces(Project.of(repository)):
        members = workspace.members
        needs = {prefix: member.needs for prefix, member in members.items()}
        samples = {prefix: _sample(workspace, member) for prefix, member in members.items()}
        subjects = {
            name: _subjects(workspace, check, samples) for name, check in policy.checks.items()
        }
        for name in names:
            needed = {e: own for own in subjects[name] for e in reachable(own, needs.__getitem__)}
            for prefix, own in needed.items():
                is_entered = prefix and coverage.entering([name], prefix.rstrip("/"))
                if not (is_entered or coverage.why(name, samples[prefix])):
                    others = [other for other in subjects if prefix in subjects[other]]
                    cause = (
                        f"`{name}` would be left out when `{members[prefix].folder.directory}` "
                        f"changes, though {own}{workspace.format.manifest} depends on it."
                    )
                    yield Drift(name, cause, _fix(policy, name, prefix, others))


def _uses_dependencies(check: Check) -> bool:
    """A linter or formatter may well read one package alone."""
    return bool(check.inputs) and check.kind in (CheckKind.TEST, CheckKind.BUILD)


def _sample(workspace: PackageWorkspace, member: Member) -> str:
    """A file that stands for a package. The root's manifest is that of the workspace too."""
    folder = member.folder
    sources = folder.files(r"\.(?:rs|go|py)$") if folder == workspace.root else []
    own = [path for path in sources if workspace.member_of(folder.prefix + path) is member]
    own.sort(key=lambda path: not path.startswith("src/"))
    return folder.prefix + next(iter(own), workspace.format.manifest)


def _subjects(workspace: PackageWorkspace, check: Check, samples: dict[str, str]) -> list[str]:
    """The packages that a check is about: the one that it runs in, else those of its inputs."""
    home = workspace.member_of(check.working_directory)
    if home and home.folder != workspace.root:
        return [home.folder.prefix]
    matches = GlobSet(check.inputs).matches
    return [
        prefix
        for prefix, sample in samples.items()
        if matches(sample) or (prefix and any(e.startswith(f"{prefix}src") for e in check.inputs))
    ]


def _fix(policy: Policy, name: str, prefix: str, others: list[str]) -> str:
    checks = policy.checks
    usable = [e for e in others if name not in reachable(e, lambda each: checks[each].depends_on)]
    if not usable:
        return f"Add `{prefix}**` to its `inputs`."
    # A build is best, since it also runs first.
    best = min(
        usable,
        key=lambda e: (checks[e].kind is not CheckKind.BUILD, checks[e].kind is not CheckKind.TEST),
    )
    return f"Give it `depends-on: [{', '.join((*checks[name].depends_on, best))}]`."
