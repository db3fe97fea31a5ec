"""Cargo packages and workspaces."""

import re
import shlex
from dataclasses import replace

from truegreen_action.detect.candidate import Candidate, of_member, placed, run_step
from truegreen_action.manifests.project import Project, table
from truegreen_action.manifests.workspaces import PackageWorkspace
from truegreen_core.policy.policy import CheckKind

MANIFESTS = ("Cargo.toml",)
_A_TEST = re.compile(r"#\[\s*(?:\w+::)*\w*test\w*|//[/!] *```(?:rust)?\n.*(?:use|let|assert)")


def detect_members(workspace: PackageWorkspace) -> list[Candidate]:
    found = []
    for member in workspace.members.values():
        folder = member.folder
        sources = folder.files(r"\.rs$")
        own = [path for path in sources if workspace.member_of(folder.prefix + path) is member]
        # At the root, `default-members` would choose.
        scope = f" -p {shlex.quote(member.name)}" if folder == workspace.root else ""
        checks = _checks(folder, workspace.root, own, scope) if folder.is_own_or_example else []
        found += of_member(checks, folder)
    return found


def detect(project: Project) -> list[Candidate]:
    # Without --workspace, the packages that a root package has by their paths are not tested.
    return _checks(project, project, project.files(r"\.rs$"), " --workspace")


def _checks(package: Project, project: Project, sources: list[str], scope: str) -> list[Candidate]:
    """`project` is where the settings, the lock file and the build's output lie."""
    manifest = project.data("Cargo.toml")
    has_tests = any(_A_TEST.search(package.text(path)) for path in sources)
    obstacle = "" if has_tests else "the package has no test yet"
    checks = [
        Candidate("build", f"cargo build{scope}", CheckKind.BUILD, tool="cargo build"),
        Candidate(
            "test", f"cargo test{scope} --no-fail-fast", tool="cargo test", obstacle=obstacle
        ),
    ]
    components = []
    lints = table(manifest, "lints", "clippy") or table(manifest, "workspace", "lints", "clippy")
    if lints or project.has("clippy.toml", ".clippy.toml"):
        run = f"cargo clippy{scope} --all-targets"
        checks.append(Candidate("clippy", run, CheckKind.LINT, tool="cargo clippy"))
        components.append("clippy")
    if project.has("rustfmt.toml", ".rustfmt.toml"):
        run = f"cargo fmt{scope.replace('--workspace', '--all')} --check"
        checks.append(Candidate("rustfmt", run, CheckKind.FORMAT, tool="cargo fmt"))
        components.append("rustfmt")

    pinned = any(each.has("rust-toolchain", "rust-toolchain.toml") for each in project.upwards())
    install = ["rustup toolchain install" if pinned else "rustup default stable"]
    if components:
        install.append(f"rustup component add {' '.join(components)}")
    # Cargo writes its lock file if none is committed. A tracked one is never scratch.
    scratch = ["target/**", "Cargo.lock"]
    setup = [run_step(command, project) for command in install]
    checks = placed(
        checks, project, family="rust", toolchain="rustc --version", scratch=scratch, setup=setup
    )
    return [replace(each, directory=package.directory) for each in checks]
