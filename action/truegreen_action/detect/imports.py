"""Finds the packages of a workspace that another one's files use, whatever its manifest says.

A workspace installs its packages side by side, so an undeclared import works.
"""

import re
from collections.abc import Iterator
from posixpath import dirname

from truegreen_action.manifests.workspaces import Member, PackageWorkspace

_CODE = re.compile(r"\.(?:[cm]?[jt]sx?|vue|svelte|astro|py|go|rs|sh|s?css)$|tsconfig[^/]*\.json$")
_IMPORTS = {
    "node": r"""(?:from|import|require|extends|resolve|mock)["']?[\s(:\[]*["']([^"'\s]+)""",
    "python": r"(?m)^\s*(?:from|import) +([\w.]+)",
    "go": r"""(?m)^\s*(?:import )?(?:[\w.]+ )?"([^"\s]+)"\s*(?://.*)?$""",
    "rust": r"(?!)",  # Cargo lets a crate see only what it declares
}
# The files at a workspace's root that tools load for each package.
_SETTINGS = {
    "node": r"^(?:[^/]*(?:config|setup|preset|workspace|shared)[^/]*|\.\w+rc[^/]*)$",
    "python": r"^conftest\.py$",
    "go": r"(?!)",
    "rust": r"(?!)",
}
_PATH = re.compile(r"""["'`]/?([\w.@-]+/[\w./@-]*)""")


def packages_used(workspace: PackageWorkspace, member: Member) -> list[str]:
    """The prefixes of those that it imports, or reaches into by a path."""
    folder, modules = member.folder, _modules(workspace)
    found: set[str] = set()
    for path in folder.starting_with(folder.prefix):
        if not _CODE.search(path) or workspace.member_of(path) is not member:
            continue
        text = folder.text(path.removeprefix(folder.prefix))
        found.update(_imported(text, workspace.format.family, modules))
        for written in set(_PATH.findall(text)):
            starts_at = [folder.at(f"{dirname(path)}/".lstrip("/")), folder, workspace.root]
            for start in starts_at if written.startswith("..") else starts_at[2:]:
                target = start.below(written).prefix.rstrip("/")
                owner = workspace.member_of(target) if target else None
                is_own_too = folder.starting_with(folder.prefix + written) and start != folder
                if owner and folder.starting_with(target) and not is_own_too:
                    found.add(owner.folder.prefix)
    return sorted(found - {folder.prefix})


def packages_shared(workspace: PackageWorkspace) -> list[str]:
    """Those that the root's settings import, such as a preset. Any package's checks may load it."""
    root, family, modules = workspace.root, workspace.format.family, _modules(workspace)
    texts = map(root.text, root.files(_SETTINGS[family]))
    return sorted({prefix for text in texts for prefix in _imported(text, family, modules)})


def _modules(workspace: PackageWorkspace) -> dict[str, str]:
    members, family = workspace.members, workspace.format.family
    return {name: prefix for prefix, each in members.items() for name in _names(each, family)}


def _imported(text: str, family: str, modules: dict[str, str]) -> Iterator[str]:
    for name in set(re.findall(_IMPORTS[family], text)):
        parts = re.split(r"[./]" if family == "python" else "/", name)
        starts = ("/".join(parts[:length]) for length in range(len(parts), 0, -1))
        yield from [modules[each] for each in starts if each in modules][:1]


def _names(member: Member, family: str) -> list[str]:
    """The names by which it is imported, with `/` between their parts."""
    if family != "python":
        return [member.name]
    files = member.folder.files(r"^(?:src/)?(?:\w+/){0,2}\w+\.py$")
    paths = {path.removeprefix("src/").removesuffix(".py") for path in files}
    paths = {path.removesuffix("/__init__") for path in paths}
    return [path for path in paths if not re.match(r"(?:tests?|conftest|setup)\b", path)]
