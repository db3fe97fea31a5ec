"""A workspace's packages, and which of them each one needs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from truegreen_action.manifests.formats import FORMATS, Format, Package
from truegreen_action.manifests.project import Project
from truegreen_core.policy.globs import GlobSet, InvalidGlobError

# Gives a workspace's folders as its package manager sees them, or None if it cannot say.
AskManager = Callable[[Project, str], list[Project] | None]


@dataclass(frozen=True)
class Member:
    folder: Project
    name: str
    # The prefixes of the members that its manifest names, and whether only for development.
    needs: Mapping[str, bool]


@dataclass(frozen=True)
class PackageWorkspace:
    root: Project
    format: Format
    members: Mapping[str, Member]  # by prefix, in order

    def member_of(self, path: str) -> Member | None:
        """The innermost member in which a path lies."""
        folders = self.root.at(f"{path}/").upwards()
        return next((self.members[e.prefix] for e in folders if e.prefix in self.members), None)


def find_workspaces(
    root: Project, ask: AskManager = lambda folder, family: None
) -> Iterator[PackageWorkspace]:
    """Raises InvalidFileError."""
    for each in FORMATS:
        for folder in root.folders_with(each.roots):
            if patterns := each.patterns(folder):
                folders = ask(folder, each.family) or _matching(folder, each.manifest, patterns)
                members = _members(folder, each, folders)
                if members.keys() - {folder.prefix}:
                    yield PackageWorkspace(folder, each, members)


def reachable(start: str, needs: Callable[[str], Sequence[str] | Mapping[str, bool]]) -> list[str]:
    """All that `start` needs, directly or not, nearest first."""
    found, seen = [start], {start}
    for each in found:
        more = [other for other in needs(each) if other not in seen]
        seen.update(more)
        found += more
    return found[1:]


def _matching(root: Project, manifest: str, patterns: list[str]) -> list[Project]:
    paths = [
        each for each in root.starting_with(root.prefix) if f"/{each}".endswith(f"/{manifest}")
    ]
    paths = [each for each in paths if "node_modules/" not in each]
    found: set[str] = set()
    for pattern in sorted(patterns, key=lambda each: each.startswith("!")):
        with suppress(InvalidGlobError):  # it lies outside the repository
            matches = GlobSet([root.below(pattern.lstrip("!")).prefix + manifest]).matches
            matched = set(filter(matches, paths))
            found = found - matched if pattern.startswith("!") else found | matched
    return [root.at(path.removesuffix(manifest)) for path in found]


def _members(root: Project, reader: Format, folders: list[Project]) -> dict[str, Member]:
    packages: dict[str, Package] = {}
    pending = list(folders)
    for folder in pending:
        # The root of a Node workspace holds what all its packages share.
        is_shared = reader.family == "node" and folder == root
        if folder.prefix not in packages and folder.has(reader.manifest) and not is_shared:
            packages[folder.prefix] = package = reader.package(folder, root)
            pending += [each.folder for each in package.dependencies if each.folder]
    by_name = {package.name: prefix for prefix, package in packages.items()}
    members = {}
    for prefix, package in sorted(packages.items()):
        needs: dict[str, bool] = {}
        for name, place, is_for_development in package.dependencies:
            other = place.prefix if place else by_name.get(name, prefix)
            if other != prefix and other in packages:
                needs[other] = needs.get(other, True) and is_for_development
        members[prefix] = Member(root.at(prefix), package.name, needs)
    return members
