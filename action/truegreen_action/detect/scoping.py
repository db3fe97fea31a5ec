"""Gives each check the `inputs` of its package, and `depends-on` for the packages that it needs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from posixpath import dirname

from truegreen_action.detect.candidate import Candidate
from truegreen_action.detect.documents import Documents, prose_checked
from truegreen_action.detect.imports import packages_shared, packages_used
from truegreen_action.manifests.project import Project
from truegreen_action.manifests.workspaces import Member, PackageWorkspace, reachable
from truegreen_core.policy.policy import CheckKind

_SOURCES = {"python": ".py", "go": ".go", "rust": ".rs"}
# Where a package at the root has its own code. In Go that is any folder.
_ROOT_FOLDERS = ("src", "tests", "test", "benches")
_PLAIN_NAME = re.compile(r"[\w.@+-]+")


def scoped(
    checks: Sequence[Candidate],
    root: Project,
    workspaces: Sequence[PackageWorkspace],
    documents: Documents,
) -> list[Candidate]:
    named = {each.name: each for each in checks}
    for workspace in workspaces:
        _Scoping(workspace, named, documents).apply()
    # No manifest says what one workspace needs of another, as JavaScript's tests may need a crate.
    # So only the largest claims its packages, and the others' checks cover the whole tree.
    largest = max(workspaces, key=lambda each: len(each.members), default=None)
    for name, check in named.items():
        if largest and not _is_of(check, largest):
            named[name] = replace(check, inputs=())
    builds = [each for each in named.values() if each.is_prerequisite]
    claimed = [pattern for each in named.values() for pattern in each.inputs]
    for name, check in named.items():
        if check.kind in (CheckKind.TEST, CheckKind.LINT) and check.family == "node":
            own = [each.name for each in builds if _serves(each, check)]
            check = replace(check, depends_on=_joined(own, check.depends_on))
        if prose := prose_checked(check, root, documents):
            # Explicit inputs beat `no-impact`. Whatever no check claims is covered anyway.
            check = replace(
                check, inputs=_joined(check.inputs or claimed, prose if claimed else ["**"])
            )
        named[name] = check
    # A workspace's checks run in this order: each build before all that could load it.
    return sorted(named.values(), key=lambda each: not each.is_prerequisite)


def _is_of(check: Candidate, workspace: PackageWorkspace) -> bool:
    return check.member in workspace.members and check.family == workspace.format.family


def _serves(build: Candidate, check: Candidate) -> bool:
    """A package's build serves its own checks and the root's, and the root's build serves all."""
    if build.member is not None and check.member is not None:
        return build.member == check.member
    if check.member is not None:
        return check.member.startswith(build.prefix)
    is_within = build.member is not None and build.member.startswith(check.prefix)
    return is_within or build.directory == check.directory


def _joined(*lists: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each for listed in lists for each in listed))


class _Scoping:
    def __init__(
        self, workspace: PackageWorkspace, checks: dict[str, Candidate], documents: Documents
    ) -> None:
        self._workspace, self._checks, self._documents = workspace, checks, documents
        members = workspace.members
        self._own: dict[str, list[str]] = {prefix: [] for prefix in members}
        for name, check in checks.items():
            if check.member is not None and _is_of(check, workspace):
                self._own[check.member].append(name)
        self._inputs = {
            prefix: _joined(list(self._globs(each))) for prefix, each in members.items()
        }
        # What the code uses and the manifest leaves out counts as needed for development.
        shared = packages_shared(workspace)
        self._needs = {
            prefix: {e: True for e in (*packages_used(workspace, member), *shared) if e != prefix}
            | dict(member.needs)
            for prefix, member in members.items()
        }

    def apply(self) -> None:
        names = [(prefix, name) for prefix, own in self._own.items() for name in own]
        # Where dependencies form a cycle, those that a build needs get the `depends-on`.
        for for_development in (False, True):
            for prefix, name in names:
                for other, is_for_development in self._needs[prefix].items():
                    if is_for_development == for_development:
                        self._link(name, other)
        for prefix, name in names:
            own = self._inputs[prefix]
            self._checks[name] = replace(self._checks[name], inputs=own, own_inputs=own)
        for prefix, name in names:
            for other in reachable(prefix, self._needs.__getitem__):
                if self._is_claimed(other) and not self._covers(name, other):
                    self._link(name, other)
                if self._is_claimed(other) and not self._covers(name, other):
                    check = self._checks[name]
                    inputs = _joined(check.inputs, self._inputs[other])
                    self._checks[name] = replace(check, inputs=inputs)

    def _link(self, name: str, package: str) -> None:
        """Lets a check depend on the package's build if that is needed, else on its like."""
        check, others = self._checks[name], [self._checks[each] for each in self._own[package]]
        choices = [each for each in others if each.is_prerequisite]
        choices += [each for each in others if each.tool == check.tool]
        choices += [each for each in others if each.kind is check.kind or each.is_test]
        other = choices[0].name if choices else None
        if other and check.kind is not CheckKind.FORMAT and name not in self._family(other):
            self._checks[name] = replace(check, depends_on=_joined(check.depends_on, [other]))

    def _family(self, name: str) -> list[str]:
        return [name, *reachable(name, lambda each: self._checks[each].depends_on)]

    def _covers(self, name: str, package: str) -> bool:
        covered = {pattern for e in self._family(name) for pattern in self._checks[e].inputs}
        is_alone = self._checks[name].kind is CheckKind.FORMAT
        return is_alone or covered.issuperset(self._inputs[package])

    def _is_claimed(self, package: str) -> bool:
        """A package that no check claims is an input of every check, and is best left so."""
        outer = (prefix for prefix in self._own if prefix and package.startswith(prefix))
        return bool(self._own[package]) or any(self._own[prefix] for prefix in outer)

    def _globs(self, member: Member) -> Iterator[str]:
        folder = member.folder
        paths = [path.removeprefix(folder.prefix) for path in folder.starting_with(folder.prefix)]
        top = [path for path in paths if "/" not in path]
        idle = [name for name in top if folder.prefix + name in self._documents.files]
        if folder == self._workspace.root:
            yield from self._root_globs(folder, paths)
        elif idle:
            # Globs cannot be negated. A file of a new kind is unclaimed, and so reruns everything.
            kept = [name for name in top if name not in idle and _PLAIN_NAME.fullmatch(name)]
            endings = {name.rpartition(".")[2] for name in idle}
            yield from [f"{folder.prefix}*/**/*"] if len(top) < len(paths) else []
            for name in kept:
                stem, _, ending = name.rpartition(".")
                yield folder.prefix + (f"*.{ending}" if stem and ending not in endings else name)
        else:
            yield f"{folder.prefix}**"

    def _root_globs(self, root: Project, paths: list[str]) -> Iterator[str]:
        """Its code alone: the other files at the root are shared, and stay unclaimed."""
        family, members = self._workspace.format.family, self._workspace.members
        others = [prefix.removeprefix(root.prefix) for prefix in members if prefix != root.prefix]
        module = members[root.prefix].name.replace("-", "_")
        for path in paths:
            if not path.endswith(_SOURCES[family]) or path.startswith(tuple(others)):
                continue
            top = path.partition("/")[0]
            if family == "go" and not dirname(path):
                yield f"{root.prefix}*.go"
            elif (family == "go" or top in (*_ROOT_FOLDERS, module)) and _PLAIN_NAME.fullmatch(top):
                holds_others = any(each.startswith(f"{top}/") for each in others)
                yield from [] if holds_others else [f"{root.prefix}{top}/**"]
