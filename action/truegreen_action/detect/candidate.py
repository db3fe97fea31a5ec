"""A check that was found in a repository."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from truegreen_action.detect.project import Project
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
    # Why it would fail in the offered workflow for no fault of a change. It is then left out.
    obstacle: str = ""
    directory: str = "."
    toolchain: tuple[str, ...] = ()
    # The untracked files that it or its setup leaves, from the repository's root.
    scratch: tuple[str, ...] = ()
    setup: tuple[Step, ...] = ()
    # What tells its name from the same one elsewhere: its ecosystem.
    family: str = ""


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


def run_step(command: str, project: Project) -> Step:
    return {"run": command, **({"working-directory": project.directory} if project.prefix else {})}
