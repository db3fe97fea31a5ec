"""Go modules."""

import re
from posixpath import basename, dirname

from truegreen_action.detect.candidate import Candidate, of_member, placed
from truegreen_action.manifests.formats import go_module
from truegreen_action.manifests.project import Project
from truegreen_action.manifests.workspaces import PackageWorkspace
from truegreen_core.policy.policy import CheckKind

MANIFESTS = ("go.mod",)


def detect_members(workspace: PackageWorkspace) -> list[Candidate]:
    folders = [each.folder for each in workspace.members.values() if each.folder.is_own_or_example]
    return [each for folder in folders for each in of_member(detect(folder), folder)]


def detect(project: Project) -> list[Candidate]:
    module = go_module(project)
    nested = tuple(path.removesuffix("go.mod") for path in project.files(r"/go\.mod$"))
    files = [path for path in project.files(r"\.go$") if not path.startswith(nested)]
    if not files:
        return []  # it only pins tools
    sources = [path for path in files if not path.endswith("_test.go")]
    obstacle = "the module has no test file yet" if sources == files else ""
    checks = [
        Candidate("build", "go build ./...", CheckKind.BUILD, tool="go build"),
        Candidate("vet", "go vet ./...", CheckKind.LINT, tool="go vet"),
        Candidate("test", "go test -json -count=1 ./...", tool="go test", obstacle=obstacle),
        Candidate("gofmt", "gofmt -l .", CheckKind.FORMAT, tool="gofmt"),
    ]
    setup = {"uses": "actions/setup-go@v6", "with": {"go-version-file": f"{project.prefix}go.mod"}}
    return placed(
        checks,
        project,
        family="go",
        toolchain="go version",
        scratch=_binary(project, module, sources),
        setup=[setup],
    )


def _binary(project: Project, module: str, sources: list[str]) -> list[str]:
    """`go build ./...` writes a program when the module's only package is a command."""
    folders = {dirname(path) for path in sources}
    if len(folders) != 1 or not re.search(r"(?m)^package main\b", project.text(sources[0])):
        return []
    name = basename(re.sub(r"/v\d+$", "", folders.pop() or module))
    return [name, f"{name}.exe"] if re.fullmatch(r"\w[\w.-]*", name) else []
