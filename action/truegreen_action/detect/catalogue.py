"""Builds one list of checks from everything that a repository has."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from truegreen_action.detect import workflow_steps
from truegreen_action.detect.candidate import Candidate
from truegreen_action.detect.countable import (
    UNKNOWN_RUNNER,
    UNREADABLE,
    obstacle_in,
    report_of,
    runner_in,
)
from truegreen_action.detect.ecosystems import go, jvm, make, node, python, rust
from truegreen_action.detect.project import Project
from truegreen_action.detect.workflow_files import read_workflows
from truegreen_core.policy.policy import CheckKind

_LOOKS_LIKE_A_TEST = r"(?i)(?:^|/)(?:tests?|spec|__tests__)/|[._-](?:test|spec)s?\.\w+$"
_MAX_NAME = 50


@dataclass(frozen=True)
class Catalogue:
    checks: list[Candidate]
    scratch: list[str]
    warnings: list[str]

    @property
    def ready(self) -> list[Candidate]:
        """The checks that the offered workflow can run."""
        return [each for each in self.checks if not each.obstacle]


def build_catalogue(root: Project, test_command: str | None = None) -> Catalogue:
    """Manifests come first. A Makefile and workflows add only what those do not have."""
    workflows = read_workflows(root)
    found = _from_manifests(root)
    from_manifests = list(found)
    for candidate in make.detect(root):
        if not any(each.kind is candidate.kind and not each.obstacle for each in found):
            found.append(_with_surroundings(candidate, from_manifests))
    for candidate in workflow_steps.detect(workflows):
        if _adds_something(candidate, found):
            found.append(candidate)
    scratch = list(dict.fromkeys(pattern for each in found for pattern in each.scratch))
    if test_command:
        found = _with_test_command(found, test_command)
    scratch += [
        pattern for each in found for pattern in _scratch_of(each) if pattern not in scratch
    ]
    checks = _named(found)

    warnings = [f"Passed over a workflow: {problem}" for problem in workflows.problems]
    warnings += [
        f"`{each.name}` cannot be required for merging yet, because {each.obstacle}."
        for each in checks
        if each.obstacle
    ]
    if not any(map(_is_test, checks)):
        tests = root.files(_LOOKS_LIKE_A_TEST)
        seen = f", though {tests[0]} looks like a test" if tests else ""
        warnings.append(f"No test command was found{seen}. Name one with --test-command.")
    return Catalogue(checks, list(dict.fromkeys(scratch)), warnings)


def _from_manifests(root: Project) -> list[Candidate]:
    projects = root.folders_with(python.MANIFESTS)
    found = _outermost(projects, python.detect)
    if not any(map(_is_test, found)) and all(each.prefix for each in projects):
        found += python.detect(root)  # test files with no manifest beside them
    found += _outermost(root.folders_with(node.MANIFESTS), node.detect)
    # `./...` stops at a module inside another, so each needs checks of its own.
    found += [each for module in root.folders_with(go.MANIFESTS) for each in go.detect(module)]
    found += _outermost(root.folders_with(rust.MANIFESTS), rust.detect)
    return found + _outermost(root.folders_with(jvm.MANIFESTS), jvm.detect)


def _outermost(
    projects: Iterable[Project], detect: Callable[[Project], list[Candidate]]
) -> list[Candidate]:
    """A project that can be tested stands for the projects inside it."""
    found: list[Candidate] = []
    tested: tuple[str, ...] = ()
    for project in projects:
        if not project.prefix.startswith(tested):
            checks = detect(project)
            found += checks
            if any(_is_test(each) and each.obstacle != UNREADABLE for each in checks):
                tested += (project.prefix,)
    return found


def _adds_something(candidate: Candidate, found: Sequence[Candidate]) -> bool:
    nearby = [each for each in found if each.directory == candidate.directory]
    if _is_test(candidate):
        # Two runners in one folder, such as pytest and unittest, mostly run the same tests.
        return not any(map(_is_test, nearby if candidate.tool else found))
    return all(each.tool != candidate.tool for each in nearby)


def _with_test_command(found: Sequence[Candidate], command: str) -> list[Candidate]:
    report = report_of(command)
    obstacle = obstacle_in(command, has_report=bool(report))
    given = Candidate(
        "test",
        command,
        report=report,
        tool=runner_in(command),
        # Its author knows what a script of theirs runs.
        obstacle="" if obstacle == UNKNOWN_RUNNER else obstacle,
    )
    checks = [each for each in found if not _is_test(each)]
    place = next((index for index, each in enumerate(found) if _is_test(each)), len(found))
    checks.insert(place, _with_surroundings(given, found))
    return checks


def _with_surroundings(candidate: Candidate, others: Sequence[Candidate]) -> Candidate:
    """Give a command that may use any of the repository's toolchains the setup of them all."""
    donors = [each for each in others if each.family] or [each for each in others if _is_test(each)]
    setup = list({repr(step): step for each in donors for step in each.setup}.values())
    if candidate.tool == "pytest" and not any("pytest" in repr(step) for step in setup):
        if not any(each.family == "python" for each in donors):
            setup.append({"uses": "actions/setup-python@v6", "with": {"python-version": "3.x"}})
        setup.append({"run": "python -m pip install pytest"})
    return replace(candidate, setup=tuple(setup))


def _scratch_of(check: Candidate) -> list[str]:
    """What a runner leaves behind, for a check that no manifest describes."""
    patterns = {
        "pytest": ["**/__pycache__/**", ".pytest_cache/**"],
        "unittest": ["**/__pycache__/**"],
        "ctest": ["build/**", "**/Testing/Temporary/**"],
        "dotnet": ["**/bin/**", "**/obj/**", "**/TestResults/**"],
    }
    prefix = "" if check.directory == "." else f"{check.directory}/"
    return [] if check.family else [prefix + each for each in patterns.get(check.tool, [])]


def _named(checks: Sequence[Candidate]) -> list[Candidate]:
    """Names that are unique, and that can also be the keys of a workflow's jobs."""
    families = {each.family for each in checks if each.family and each.directory == "."}
    taken: Counter[str] = Counter()
    named = []
    for check in checks:
        place = check.directory if check.directory != "." else check.family * (len(families) > 1)
        slug = re.sub(r"[^a-z0-9]+", "-", place.lower())[-_MAX_NAME:]
        name = f"{slug}-{check.name}".lstrip("-0123456789")
        taken[name] += 1
        named.append(replace(check, name=name if taken[name] == 1 else f"{name}-{taken[name]}"))
    return named


def _is_test(candidate: Candidate) -> bool:
    return candidate.kind is CheckKind.TEST
