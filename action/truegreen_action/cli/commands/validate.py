"""`truegreen validate`: check the policy, and compare it with the files and workflows."""

import argparse
from pathlib import Path

from truegreen_action import exit_codes
from truegreen_action.cli.output import print_json, print_text
from truegreen_action.detect.mismatches import Comparison
from truegreen_action.detect.workflow_files import read_workflows
from truegreen_action.git.repository import Repository
from truegreen_action.manifests.drift import find_drift
from truegreen_action.manifests.project import Project
from truegreen_action.runner.extends import parent_of, parent_reader
from truegreen_core.documents.yaml import load_yaml
from truegreen_core.errors import InvalidFileError, Problem, TruegreenError
from truegreen_core.policy.baseline import ORGANISATION_PATH
from truegreen_core.policy.load import POLICY_PATHS, load_with_origins
from truegreen_core.policy.organisation import load_organisation
from truegreen_core.policy.policy import Policy

SUMMARY = "Check the policy and the workflows; give the line, cause and fix of each problem."

# Places where a policy is easily put, and never read.
_NEAR_MISSES = ("truegreen.yml", "truegreen.yaml", ".truegreen.yml", ".truegreen.yaml")
_ORGANISATION_NEAR_MISSES = ("truegreen-org.yml", ".github/truegreen-org.yaml")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", metavar="FILE", help=f"the policy to check (default: {POLICY_PATHS[0]})"
    )
    parser.add_argument("--strict", action="store_true", help="exit with 2 on a warning too")


def run(arguments: argparse.Namespace) -> int:
    repository = Repository.find(Path.cwd())
    root = repository.root if repository else Path.cwd()
    present = [path for path in POLICY_PATHS if (root / path).exists()]
    name = arguments.file or next(iter(present), None)
    content = b"" if name is None else _read(Path(name) if arguments.file else root / name)
    if name and Path(name).name.startswith(Path(ORGANISATION_PATH).stem):
        errors, warnings = _organisation_problems(name, content), list[Problem]()
    else:
        errors, warnings = _problems(name or POLICY_PATHS[0], content, repository)
    if not arguments.file:
        if (root / ORGANISATION_PATH).exists():
            errors += _organisation_problems(ORGANISATION_PATH, _read(root / ORGANISATION_PATH))
            name = name or ORGANISATION_PATH
        fix = f"Move it to {ORGANISATION_PATH}."
        misplaced = (path for path in _ORGANISATION_NEAR_MISSES if (root / path).exists())
        warnings += [Problem(path, None, "This file is never read.", fix) for path in misplaced]
        unread = present[1:] if present else [p for p in _NEAR_MISSES if (root / p).exists()]
        fix = f"Keep the policy in {POLICY_PATHS[0]} alone."
        warnings += [Problem(path, None, "This file is never read.", fix) for path in unread]

    if arguments.json:
        found = {"errors": list(map(vars, errors)), "warnings": list(map(vars, warnings))}
        print_json({"policy": name, "valid": not errors, **found})
    else:
        lines = [*(_line("error", e) for e in errors), *(_line("warning", w) for w in warnings)]
        print_text("\n".join([*lines, _conclusion(name, len(errors), len(warnings))]))
    return exit_codes.REFUSED if errors or (warnings and arguments.strict) else exit_codes.GREEN


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise TruegreenError(f"{path} cannot be read: {error.strerror}.") from None


def _organisation_problems(name: str, content: bytes) -> list[Problem]:
    try:
        load_organisation(name, content)
    except InvalidFileError as error:
        return list(error.problems)
    return []


def _problems(
    name: str, content: bytes, repository: Repository | None
) -> tuple[list[Problem], list[Problem]]:
    """The errors and the warnings. Outside a checkout there is only the policy to check."""
    policy: Policy | None = None
    errors: list[Problem] = []
    locks: list[Problem] = []
    parents = parent_reader(Path.cwd())
    try:
        baseline = parents.organisation()
        loaded = load_with_origins(name, content, parent_of(name, content, parents), baseline)
        policy = loaded.policy
        fix = "Its value counts here, so remove this one."
        locks += [
            Problem(name, load_yaml(name, content).line(*key.split(".", 1)), cause, fix)
            for key in loaded.overruled
            for cause in [f"The organisation locks `{key}`."]
        ]
    except InvalidFileError as error:
        errors += error.problems
    if repository is None:
        return errors, locks
    project = Project.of(repository)
    workflows = read_workflows(project)
    faults = [*workflows.problems, *workflows.unexpandable()]
    errors += [each for each in faults if not (policy and policy.ignores(each.path))]
    if policy is None:
        return errors, []
    document = load_yaml(name, content)
    try:
        for check, cause, fix in find_drift(repository, policy, policy.checks):
            errors.append(Problem(name, document.line("checks", check, "depends-on"), cause, fix))
    except InvalidFileError as error:
        errors += error.problems
    return errors, [*locks, *Comparison(policy, document, project, workflows).warnings()]


def _line(severity: str, problem: Problem) -> str:
    return f"{problem.location}: {severity}: {problem.cause} {problem.fix}".rstrip()


def _conclusion(name: str | None, errors: int, warnings: int) -> str:
    counts = ((errors, "error"), (warnings, "warning"))
    found = " and ".join(f"{n} {word}{'s' * (n != 1)}" for n, word in counts if n)
    if errors:
        return f"Found {found}."
    if name is None:
        return "There is no policy, so every job that should run is required. See `truegreen init`."
    return f"{name} is valid{f', with {found}' if found else ''}."
