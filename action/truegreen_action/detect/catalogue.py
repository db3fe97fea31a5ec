"""Builds one list of checks from everything that a repository has."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from truegreen_action.detect import workflow_steps
from truegreen_action.detect.adoption import adopted
from truegreen_action.detect.candidate import Candidate, setup_of, slug
from truegreen_action.detect.countable import (
    UNKNOWN_RUNNER,
    UNREADABLE,
    counted,
    report_of,
    runner_in,
)
from truegreen_action.detect.documents import idle_documents
from truegreen_action.detect.ecosystems import go, jvm, make, node, python, rust
from truegreen_action.detect.managers import ask_manager
from truegreen_action.detect.own_ci import OwnCi
from truegreen_action.detect.scoping import scoped
from truegreen_action.detect.workflow_files import WorkflowFiles, read_workflows
from truegreen_action.manifests.project import Project
from truegreen_action.manifests.workspaces import PackageWorkspace, find_workspaces, reachable
from truegreen_core.policy.policy import CheckKind

_LOOKS_LIKE_A_TEST = r"(?i)(?:^|/)(?:tests?|spec|__tests__)/|[._-](?:test|spec)s?\.\w+$"
_MAX_NAME = 50


@dataclass(frozen=True)
class Catalogue:
    checks: Sequence[Candidate]
    scratch: Sequence[str]
    no_impact: Sequence[str]
    remarks: Sequence[str]

    @property
    def required(self) -> list[Candidate]:
        """The checks that the offered workflow runs, with the builds that they need."""
        names = {each.name for each in self.checks if each.is_required}
        names |= self._builds_of(names)
        return [each for each in self.checks if each.name in names]

    @property
    def claimed(self) -> list[str]:
        """The packages with tests that lack a kind of check which others have.

        A change to one would otherwise rerun every check of that kind. A package with no tests
        is left so, since only the others' tests can show that it broke.
        """
        packaged = [each for each in self.checks if each.member is not None and each.inputs]
        kinds = {(each.member, each.kind) for each in packaged}
        tests = [each for each in packaged if each.is_test and each.is_required]
        lacking = [e for e in tests if any((e.member, kind) not in kinds for _, kind in kinds)]
        return list(dict.fromkeys(pattern for each in lacking for pattern in each.own_inputs))

    @property
    def warnings(self) -> list[str]:
        required = {each.name for each in self.required}
        by_reason: dict[str, list[str]] = {}
        for each in self.checks:
            if each.name not in required:
                by_reason.setdefault(each.obstacle or each.doubt, []).append(f"`{each.name}`")
        return [
            *self.remarks,
            *(
                f"Not required: {', '.join(names)}, because {why}."
                for why, names in by_reason.items()
            ),
        ]

    def _builds_of(self, names: set[str]) -> set[str]:
        checks = {each.name: each for each in self.checks}
        needed = {e for name in names for e in reachable(name, lambda n: checks[n].depends_on)}
        return {name for name in needed if checks[name].kind is CheckKind.BUILD}


def build_catalogue(root: Project, test_command: str | None = None) -> Catalogue:
    """Manifests come first. A Makefile and workflows add only what those do not have."""
    workflows = read_workflows(root)
    ci, workspaces = OwnCi.of(root, workflows), list(find_workspaces(root, ask_manager))
    found = _with_others(_from_manifests(root, workspaces, ci), root, workflows, ci)
    scratch = [pattern for each in found for pattern in each.scratch]
    found, remarks = adopted(found, root, workspaces, ci)
    if test_command:
        found = _with_test_command(found, test_command, root)
    scratch += [pattern for each in found for pattern in _scratch_of(each)]
    documents = idle_documents(root, workspaces, found)
    checks = scoped(_named(found), root, workspaces, documents)

    remarks += [f"Passed over a workflow: {problem}" for problem in workflows.problems]
    if not any(each.is_test for each in checks):
        tests = root.files(_LOOKS_LIKE_A_TEST)
        seen = f", though {tests[0]} looks like a test" if tests else ""
        remarks.append(f"No test command was found{seen}. Name one with --test-command.")
    return Catalogue(checks, list(dict.fromkeys(scratch)), documents.patterns, remarks)


def _from_manifests(
    root: Project, workspaces: Sequence[PackageWorkspace], ci: OwnCi
) -> list[Candidate]:
    def in_workspaces(
        family: str, detect: Callable[[PackageWorkspace], list[Candidate]]
    ) -> list[Candidate]:
        return [check for e in workspaces if e.format.family == family for check in detect(e)]

    def alone(family: str, manifests: Iterable[str]) -> list[Project]:
        roots = tuple(each.root.prefix for each in workspaces if each.format.family == family)
        return [each for each in root.folders_with(manifests) if not each.prefix.startswith(roots)]

    found = in_workspaces("python", partial(python.detect_members, ci=ci))
    found += _outermost(alone("python", python.MANIFESTS), partial(python.detect, ci=ci))
    if not any(each.is_test for each in found) and not root.has(*python.MANIFESTS):
        found += python.detect(root, ci)  # test files with no manifest beside them
    found += in_workspaces("node", partial(node.detect_members, ci=ci))
    found += _outermost(alone("node", node.MANIFESTS), partial(node.detect, ci=ci))
    modules = in_workspaces("go", go.detect_members)
    # `./...` stops at a module inside another, so each needs checks of its own.
    others = [each for module in alone("go", go.MANIFESTS) for each in go.detect(module)]
    found += modules + others + in_workspaces("rust", rust.detect_members)
    found += _outermost(alone("rust", rust.MANIFESTS), rust.detect)
    found += _outermost(root.folders_with(jvm.MANIFESTS), jvm.detect)
    # A package with no tests has a build, or nothing to check.
    found = [each for each in found if not (each.member is not None and each.obstacle)]
    tested = {each.member for each in found if each.is_test and each.is_required}
    # An example is checked only if it has tests.
    return [e for e in found if e.member in tested or root.at(e.member or "").is_own]


def _with_others(
    from_manifests: list[Candidate], root: Project, workflows: WorkflowFiles, ci: OwnCi
) -> list[Candidate]:
    found = list(from_manifests)
    steps = [counted(each, root) for each in workflow_steps.detect(workflows)]
    for target in make.detect(root, ci):
        if not any(each.kind is target.kind and each.is_required for each in found):
            # The job that makes this target knows best what it needs.
            twins = (e for e in steps if (e.run, e.prefix, e.obstacle) == (target.run, "", ""))
            twin = next(twins, None) or _with_surroundings(target, from_manifests)
            found.append(replace(target, setup=twin.setup))
    for step in steps:
        if _adds_something(step, found):
            found.append(step)
    return found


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
            if any(each.is_test and each.doubt != UNREADABLE for each in checks):
                tested += (project.prefix,)
    return found


def _adds_something(candidate: Candidate, found: Sequence[Candidate]) -> bool:
    nearby = [e for e in found if e.directory == candidate.directory or e.member is not None]
    if candidate.is_test:
        # Two runners in one folder, such as pytest and unittest, mostly run the same tests.
        return not any(each.is_test for each in (nearby if candidate.tool else found))
    if candidate.tool.startswith("make ") and any(each.kind is candidate.kind for each in found):
        return False
    return all(each.tool != candidate.tool for each in nearby)


def _with_test_command(found: Sequence[Candidate], command: str, root: Project) -> list[Candidate]:
    given = Candidate("test", command, report=report_of(command), tool=runner_in(command))
    given = counted(given, root)
    # Its author knows what a script of theirs runs.
    given = replace(given, doubt="") if given.doubt == UNKNOWN_RUNNER else given
    checks = [each for each in found if not each.is_test]
    place = next((index for index, each in enumerate(found) if each.is_test), len(found))
    checks.insert(place, _with_surroundings(given, found))
    return checks


def _with_surroundings(candidate: Candidate, others: Sequence[Candidate]) -> Candidate:
    """Give a command that may use any of the repository's toolchains the setup of them all."""
    donors = [each for each in others if each.family] or [each for each in others if each.is_test]
    setup = setup_of(donors)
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
    return [] if check.family else [check.prefix + each for each in patterns.get(check.tool, [])]


def _named(checks: Sequence[Candidate]) -> list[Candidate]:
    """Names that are unique, and that can also be the keys of a workflow's jobs."""
    families = {each.family for each in checks if each.family and each.directory == "."}
    taken: Counter[str] = Counter()
    named = []
    for check in checks:
        place = check.member or check.prefix or check.family * (len(families) > 1)
        name = f"{slug(place)[-_MAX_NAME:]}-{check.name}".lstrip("-0123456789")
        taken[name] += 1
        named.append(replace(check, name=name if taken[name] == 1 else f"{name}-{taken[name]}"))
    return named
