"""Go modules."""

import re
from posixpath import basename, dirname

from truegreen_action.detect.candidate import Candidate, placed
from truegreen_action.detect.project import Project
from truegreen_core.policy.policy import CheckKind

MANIFESTS = ("go.mod",)


def detect(project: Project) -> list[Candidate]:
    obstacle = "" if project.files(r"_test\.go$") else "the module has no test file yet"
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
        scratch=_binary(project),
        setup=[setup],
    )


def _binary(project: Project) -> list[str]:
    """`go build ./...` writes a program when the module's only package is a command."""
    sources = project.files(r"(?<!_test)\.go$")
    nested = tuple(path.removesuffix("go.mod") for path in project.files(r"/go\.mod$"))
    sources = [path for path in sources if not path.startswith(nested)]
    folders = {dirname(path) for path in sources}
    if len(folders) != 1 or not re.search(r"(?m)^package main\b", project.text(sources[0])):
        return []
    module = re.search(r'(?m)^\s*module\s+"?([\w./~-]+)', project.text("go.mod"))
    name = basename(re.sub(r"/v\d+$", "", folders.pop() or (module[1] if module else "")))
    return [name, f"{name}.exe"] if re.fullmatch(r"\w[\w.-]*", name) else []
