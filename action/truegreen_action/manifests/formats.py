"""How each ecosystem's manifests list a workspace's packages and their dependencies."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from truegreen_action.manifests.project import Project, table, texts

_NODE_DEPENDENCIES = ("dependencies", "peerDependencies", "optionalDependencies", "devDependencies")
_CARGO_DEPENDENCIES = ("dependencies", "build-dependencies", "dev-dependencies")
_LOCAL_SPECIFIER = re.compile(r"(?:workspace:(?=\.)|file:|link:|portal:)(.+)")
_ALIAS = re.compile(r"(?:workspace|npm):(@?[^@]+)@.*")
_GO_DIRECTIVE = re.compile(r"(?m)^[ \t]*(\w+)[ \t]*(?:\(([^)]*)\)|([^(\n]*)$)")


class Dependency(NamedTuple):
    name: str
    folder: Project | None = None  # where the manifest says that it lies
    is_for_development: bool = False


class Package(NamedTuple):
    name: str
    dependencies: list[Dependency]


@dataclass(frozen=True)
class Format:
    family: str
    manifest: str
    # Each file that can declare a workspace, with a word that it then holds.
    roots: dict[str, bytes]
    # A workspace's patterns of folders, with `!` before those to leave out. Empty if it is none.
    patterns: Callable[[Project], list[str]]
    # Reads a package, given the root of its workspace.
    package: Callable[[Project, Project], Package]


def _node_patterns(root: Project) -> list[str]:
    if root.has("pnpm-workspace.yaml"):
        return texts(root.data("pnpm-workspace.yaml").get("packages"))
    listed = root.data("package.json").get("workspaces")
    return texts(table(listed).get("packages", listed))


def _node_package(folder: Project, root: Project) -> Package:
    manifest, found = folder.data("package.json"), []
    for section in _NODE_DEPENDENCIES:
        for name, specifier in table(manifest, section).items():
            path, alias = (each.fullmatch(str(specifier)) for each in (_LOCAL_SPECIFIER, _ALIAS))
            place = folder.below(path[1]) if path else None
            is_for_development = section == "devDependencies"
            found.append(Dependency(alias[1] if alias else name, place, is_for_development))
    return Package(str(manifest.get("name", "")), found)


def _listed(root: Project, manifest: str, own: str, *keys: str) -> list[str]:
    """In Cargo and uv, a package at the root is a member too."""
    data = root.data(manifest)
    workspace = table(data, *keys)
    excluded = [f"!{each}" for each in texts(workspace.get("exclude"))]
    members = texts(workspace.get("members")) + ["."] * (own in data)
    return members + excluded if "workspace" in table(data, *keys[:-1]) else []


def _python_package(folder: Project, root: Project) -> Package:
    manifest = folder.data("pyproject.toml")
    lists = [
        table(manifest, "project").get("dependencies"),
        table(manifest, "build-system").get("requires"),
        table(manifest, "tool", "uv").get("dev-dependencies"),
        *table(manifest, "project", "optional-dependencies").values(),
        *table(manifest, "dependency-groups").values(),
    ]
    found = [Dependency(_python_name(each)) for listed in lists for each in texts(listed)]
    for name, source in table(manifest, "tool", "uv", "sources").items():
        found += [Dependency(name, folder.below(p)) for p in texts(table(source).get("path"))]
    return Package(_python_name(str(table(manifest, "project").get("name", ""))), found)


def _python_name(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip())[0]).lower()


def _cargo_package(folder: Project, root: Project) -> Package:
    manifest, found = folder.data("Cargo.toml"), []
    inherited = table(root.data("Cargo.toml"), "workspace", "dependencies")
    for holder in (manifest, *table(manifest, "target").values()):
        for section in _CARGO_DEPENDENCIES:
            entries = table(holder, section) | table(holder, section.replace("-", "_"))
            for key, written in entries.items():
                is_inherited = table(written).get("workspace")
                start, entry = (root, inherited.get(key)) if is_inherited else (folder, written)
                place = next(map(start.below, texts(table(entry).get("path"))), None)
                name = str(table(entry).get("package", key))
                found.append(Dependency(name, place, section == "dev-dependencies"))
    return Package(str(table(manifest, "package").get("name", "")), found)


def _go_entries(folder: Project, name: str, verb: str) -> Iterator[str]:
    """The first word of each entry of a directive, whether in a block or not."""
    text = re.sub(r"//.*", "", folder.text(name))
    if text.count("(") != text.count(")"):
        raise folder.unreadable(name, "a parenthesis is never closed")
    for found, block, single in _GO_DIRECTIVE.findall(text):
        if found == verb:
            entries = re.findall(r'(?m)^[ \t]*(?:["`](.*?)["`]|(\S+))', block or single)
            yield from (quoted or plain for quoted, plain in entries)


def go_module(folder: Project) -> str:
    """Raises InvalidFileError."""
    if name := next(_go_entries(folder, "go.mod", "module"), ""):
        return name
    raise folder.unreadable("go.mod", "it has no `module` line")


def _go_package(folder: Project, root: Project) -> Package:
    required = _go_entries(folder, "go.mod", "require")
    return Package(go_module(folder), list(map(Dependency, required)))


def _go_patterns(root: Project) -> list[str]:
    folders = list(_go_entries(root, "go.work", "use"))
    if root.has("go.work") and not folders:
        raise root.unreadable("go.work", "it has no `use` line")
    return folders


FORMATS = (
    Format(
        "python",
        "pyproject.toml",
        {"pyproject.toml": b"workspace"},
        lambda root: _listed(root, "pyproject.toml", "project", "tool", "uv", "workspace"),
        _python_package,
    ),
    Format(
        "node",
        "package.json",
        {"pnpm-workspace.yaml": b"packages", "package.json": b"workspaces"},
        _node_patterns,
        _node_package,
    ),
    Format("go", "go.mod", {"go.work": b""}, _go_patterns, _go_package),
    Format(
        "rust",
        "Cargo.toml",
        {"Cargo.toml": b"workspace"},
        lambda root: _listed(root, "Cargo.toml", "package", "workspace"),
        _cargo_package,
    ),
)
