"""Cargo packages and workspaces."""

import re

from truegreen_action.detect.candidate import Candidate, placed, run_step
from truegreen_action.detect.project import Project, table
from truegreen_core.policy.policy import CheckKind

MANIFESTS = ("Cargo.toml",)
_A_TEST = re.compile(r"#\[\s*(?:\w+::)*\w*test\w*|//[/!] *```")


def detect(project: Project) -> list[Candidate]:
    manifest = project.data("Cargo.toml")
    has_tests = any(_A_TEST.search(project.text(path)) for path in project.files(r"\.rs$"))
    obstacle = "" if has_tests else "the package has no test yet"
    checks = [
        Candidate("build", "cargo build --workspace", CheckKind.BUILD, tool="cargo build"),
        # Without --workspace, a root package's members are not tested.
        Candidate(
            "test", "cargo test --workspace --no-fail-fast", tool="cargo test", obstacle=obstacle
        ),
    ]
    components = []
    lints = table(manifest, "lints", "clippy") or table(manifest, "workspace", "lints", "clippy")
    if lints or project.has("clippy.toml", ".clippy.toml"):
        run = "cargo clippy --workspace --all-targets"
        checks.append(Candidate("clippy", run, CheckKind.LINT, tool="cargo clippy"))
        components.append("clippy")
    if project.has("rustfmt.toml", ".rustfmt.toml"):
        run = "cargo fmt --all --check"
        checks.append(Candidate("rustfmt", run, CheckKind.FORMAT, tool="cargo fmt"))
        components.append("rustfmt")

    pinned = any(each.has("rust-toolchain", "rust-toolchain.toml") for each in project.upwards())
    install = ["rustup toolchain install" if pinned else "rustup default stable"]
    if components:
        install.append(f"rustup component add {' '.join(components)}")
    # Cargo writes its lock file if none is committed. A tracked one is never scratch.
    scratch = ["target/**", "Cargo.lock"]
    setup = [run_step(command, project) for command in install]
    return placed(
        checks, project, family="rust", toolchain="rustc --version", scratch=scratch, setup=setup
    )
