"""The checks that a repository's workflows already run."""

import re
from collections.abc import Iterator
from dataclasses import replace
from posixpath import normpath
from typing import Any

from truegreen_action.detect.candidate import Candidate, Step
from truegreen_action.detect.countable import (
    FORMATTERS,
    LINTERS,
    report_of,
    runner_in,
    with_counting_flags,
)
from truegreen_action.detect.own_ci import verifies_changes
from truegreen_action.detect.workflow_files import WorkflowFiles
from truegreen_action.manifests.project import table
from truegreen_core.policy.policy import CheckKind

_LAUNCHERS = r"(?:(?:uv|poetry) run |npx |python3? -m )*"
_LINT = re.compile(rf"{_LAUNCHERS}({LINTERS})\b.*")
_FORMAT = re.compile(rf"{_LAUNCHERS}({FORMATTERS}) .*--check.*")
# A command that looks like a way to run tests, though its runner is not known.
_OTHER_TESTS = re.compile(
    r"(?:bundle exec )?(?:tox|nox|rspec|bats|\S*phpunit|[\w.-]+(?: run)? test|(?:(?:ba)?sh )?"
    r"\S*/[\w-]*tests?(?:\.\w+)?|(?:ba)?sh [\w-]*tests?\.sh)(?: .*)?"
)
_GOALS = re.compile(r" (?:test|verify|check|build|package|install)\b")
_PUBLISHES = re.compile(r"\b(?:deploy|publish|release|upload|push)\b|skipTests|-x test")
# What the offered workflow does not copy from a job.
_SURROUNDINGS = ("services", "container", "env", "environment")


def detect(workflows: WorkflowFiles) -> Iterator[Candidate]:
    for workflow, document in workflows.parsed:
        if verifies_changes(workflow):
            for key, job in table(document.data, "jobs").items():
                yield from _in_job(table(job), document.data, f"{workflow.path}:{key}")


def _in_job(job: dict[str, Any], workflow: dict[str, Any], place: str) -> Iterator[Candidate]:
    defaults = table(workflow, "defaults", "run") | table(job, "defaults", "run")
    copyable = "env" not in workflow and not any(key in job for key in _SURROUNDINGS)
    copyable &= str(job.get("runs-on")).startswith("ubuntu")
    setup: list[Step] = []
    steps = job.get("steps")
    for step in map(table, steps if isinstance(steps, list) else []):
        directory = normpath(str((defaults | step).get("working-directory", ".")))
        found = _check_of(str(step.get("run", "")).strip())
        if found and re.fullmatch(r"\.|\w[\w./ -]*", directory):
            report = tuple(normpath(f"{directory}/{pattern}") for pattern in found.report)
            found = replace(found, report=report, directory=directory, setup=tuple(setup))
            if not (copyable and "env" not in step):
                obstacle = f"it may need what the job {place} sets up: use the Action in that job"
                found = replace(found, obstacle=obstacle)
            if not (step.get("continue-on-error") or job.get("continue-on-error")):
                yield found
        elif not str(step.get("uses")).startswith("actions/checkout@"):
            copyable &= "${{" not in str(step) and "if" not in step
            copyable &= not _PUBLISHES.search(f"{step.get('run')} {step.get('uses')}")
            moved = {"working-directory": directory} if "run" in step and directory != "." else {}
            setup.append(step | moved)


def _check_of(command: str) -> Candidate | None:
    if "\n" in command or "${{" in command or _PUBLISHES.search(command.replace("--release", "")):
        return None
    for pattern, kind in ((_LINT, CheckKind.LINT), (_FORMAT, CheckKind.FORMAT)):
        if found := pattern.fullmatch(command):
            name = found[1].removeprefix("cargo ").removesuffix(" check").replace(" ", "-")
            return Candidate(name, command, kind, tool=found[1])
    if command in ("make lint", "make build"):
        name = command.removeprefix("make ")
        return Candidate(name, command, CheckKind(name), tool=command)
    runner = runner_in(command)
    if runner in ("maven", "gradle") and not _GOALS.search(command):
        return None
    if not runner and not _OTHER_TESTS.fullmatch(command):
        return None
    command = with_counting_flags(command)
    report = report_of(command)
    return Candidate("test", command, report=report, tool=runner)
