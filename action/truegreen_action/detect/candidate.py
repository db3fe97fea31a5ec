"""A check that was found in a repository."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from truegreen_action.manifests.project import Project
from truegreen_core.policy.policy import CheckKind

# A step of a workflow, as its YAML has it.
Step = Mapping[str, object]


@dataclass(frozen=True)
class Candidate:
    name: str
    run: str
    kind: CheckKind = CheckKind.TEST
    report: tuple[str, ...] = ()
    # The program that does the work, by which the same check is known when it is found twice.
    tool: str = ""
    script: str = ""  # the package script that it starts
    count: str = ""
    # Why it would fail in the offered workflow for no fault of a change. It is then never required.
    obstacle: str = ""
    # Why it is not known to pass. It is then required only once it has been tried.
    doubt: str = ""
    directory: str = "."
    toolchain: tuple[str, ...] = ()
    # The untracked files that it or its setup leaves, from the repository's root.
    scratch: tuple[str, ...] = ()
    setup: tuple[Step, ...] = ()
    # What tells its name from the same one elsewhere: its ecosystem.
    family: str = ""
    # The prefix of the workspace's package that it is about, if it is about one alone.
    member: str | None = None
    # For a build: whether other checks load what it writes.
    is_prerequisite: bool = False
    inputs: tuple[str, ...] = ()
    own_inputs: tuple[str, ...] = ()  # those of its inputs that are its package
    depends_on: tuple[str, ...] = ()

    @property
    def is_test(self) -> bool:
        return self.kind is CheckKind.TEST

    @property
    def is_required(self) -> bool:
        return not (self.obstacle or self.doubt)

    @property
    def prefix(self) -> str:
        return "" if self.directory == "." else f"{self.directory}/"


def of_member(candidates: list[Candidate], member: Project) -> list[Candidate]:
    return [replace(each, member=member.prefix) for each in candidates]


def placed(
    candidates: list[Candidate],
    project: Project,
    *,
    family: str,
    toolchain: str,
    scratch: list[str],
    setup: list[Step],
) -> list[Candidate]:
    """Give a project's checks what they share. Reports and scratch are relative to its folder."""
    return [
        replace(
            each,
            report=tuple(project.prefix + pattern for pattern in each.report),
            directory=project.directory,
            toolchain=(toolchain,),
            scratch=(*each.scratch, *(project.prefix + pattern for pattern in scratch)),
            setup=tuple(setup),
            family=family,
        )
        for each in candidates
    ]


def setup_of(checks: list[Candidate]) -> list[Step]:
    """The steps that all of them need, each once."""
    return list({repr(step): step for each in checks for step in each.setup}.values())


def run_step(command: str, project: Project) -> Step:
    return {"run": command, **({"working-directory": project.directory} if project.prefix else {})}


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")
