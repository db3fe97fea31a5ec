"""The commands that a project's own workflows run on a change, at any depth."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from posixpath import normpath
from typing import Any, NamedTuple, Self

from truegreen_action.counting.scripts import possible_commands
from truegreen_action.detect.workflow_files import WorkflowFiles
from truegreen_action.manifests.project import Project, table
from truegreen_core.documents.yaml import load_yaml
from truegreen_core.errors import InvalidFileError
from truegreen_core.workflows.expressions.templates import resolve
from truegreen_core.workflows.matrix import MatrixError, combinations
from truegreen_core.workflows.workflow import Workflow
from truegreen_core.workflows.wrappers import Words, unwrap

STARTS_SCRIPTS = re.compile(r"p?npm|yarn|bun|nr|vp|turbo|nx|lerna|run-[sp]|npm-run-all2?")
CHOOSES_PACKAGES = (
    "--filter",
    "-F",
    "--workspace",
    "-w",
    "--scope",
    "-p",
    "--package",
    "workspace",
)

_EXPRESSION = re.compile(r"\$\{\{.{0,500}?\}\}")
_REQUIREMENT = re.compile(r"[A-Za-z][\w.\[\],<>=~!-]*")


class CiCommand(NamedTuple):
    words: Words  # less wrappers such as `uv run`
    written: Words
    directory: str  # of its step
    step: str  # the step's whole text
    job: str
    has_services: bool


@dataclass(frozen=True)
class OwnCi:
    commands: Sequence[CiCommand]
    node_versions: Sequence[str]  # that its jobs set up

    @classmethod
    def of(cls, root: Project, workflows: WorkflowFiles) -> Self:
        found, versions = [], list[str]()
        for workflow, document in workflows.parsed:
            jobs = table(document.data, "jobs") if verifies_changes(workflow) else {}
            for key, job in jobs.items():
                name, has_services = f"{workflow.path}:{key}", "services" in table(job)
                versions += _node_versions(root, table(job))
                for text, directory in _scripts(root, table(job), document.data):
                    for words in _commands(text, root.root / directory):
                        bare, folders, _ = unwrap(tuple(words))
                        place = normpath("/".join((directory, *folders)))
                        found.append(CiCommand(bare, tuple(words), place, text, name, has_services))
        return cls([each for each in found if each.words], versions)

    def starts(self, program: str) -> bool:
        return any(each.words[0] == program for each in self.commands)

    def makes(self, target: str) -> bool:
        return any(each.words[0] == "make" and target in each.words for each in self.commands)

    def runs_script(self, name: str) -> bool:
        return any(STARTS_SCRIPTS.fullmatch(e.words[0]) and name in e.words for e in self.commands)

    def direct(self, program: str, directory: str) -> Iterator[Words]:
        """Each start of a program in this folder."""
        here = (each for each in self.commands if each.directory == directory)
        return (each.words for each in here if each.words[0] == program)

    def installs_beside(self, program: str, directory: str) -> list[str]:
        """Installs what the first job that runs a program names to pip, such as its plugins."""
        jobs = [e.job for e in self.commands if (e.words[0], e.directory) == (program, directory)]
        names = [
            word
            for each in self.commands
            if each.job in jobs[:1] and each.words[:2] == ("pip", "install")
            for previous, word in zip(each.words[1:], each.words[2:], strict=False)
            if _REQUIREMENT.fullmatch(word) and word not in ("pip", program)
            if not previous.startswith("-") or previous in ("-U", "--upgrade")
        ]
        return [f"python -m pip install {shlex.join(dict.fromkeys(names))}"] if names else []


def verifies_changes(workflow: Workflow) -> bool:
    """A workflow that only tags start makes releases."""
    push = workflow.triggers.get("push")
    on_branches = push is not None and (push.branches is not None or push.accepts_branch("main"))
    return on_branches or not {"pull_request", "merge_group", "workflow_call"}.isdisjoint(
        workflow.triggers
    )


def _commands(text: str, folder: Path) -> Iterator[list[str]]:
    """A package manager that is told which packages to enter runs none of this folder's scripts."""
    elsewhere: set[str] = set()
    for place, words in possible_commands(text, folder):
        if place not in elsewhere:
            yield words
        if any(word.partition("=")[0] in CHOOSES_PACKAGES for word in words):
            elsewhere.update(f"the script `{word}`" for word in words)


def _scripts(root: Project, job: dict[str, Any], workflow: object) -> list[tuple[str, str]]:
    """Each shell text that must pass, with its folder, in every leg."""
    if _may_fail(job):
        return []
    if "uses" in job and not str(job["uses"]).startswith("./"):
        # Another repository's workflow is commonly told which scripts to run.
        given = (key if value is True else str(value) for key, value in table(job, "with").items())
        return [(f"npm run {word}", ".") for word in re.findall(r"[\w:-]+", " ".join(given))]
    defaults = table(workflow, "defaults", "run") | table(job, "defaults", "run")
    legs, found = _legs(job), []
    for step in _steps(root, job.get("steps"), depth=0):
        directory = str((defaults | step).get("working-directory", "."))
        for leg in legs if "run" in step else ():
            place = _filled(directory.replace("${{ github.workspace }}", "."), leg)
            found.append((_filled(str(step["run"]), leg), "." if "$" in place else normpath(place)))
    return list(dict.fromkeys(found))


def _node_versions(root: Project, job: dict[str, Any]) -> list[str]:
    steps = [] if _may_fail(job) else _steps(root, job.get("steps"), depth=0)
    setups = [e for e in steps if str(e.get("uses")).startswith("actions/setup-node@")]
    given = [str(table(each, "with").get("node-version", "")) for each in setups]
    return [_filled(text, leg) for text in given for leg in _legs(job)]


def _steps(root: Project, steps: object, depth: int) -> Iterator[dict[str, Any]]:
    """With those of the local actions that they use."""
    for step in map(table, steps if isinstance(steps, list) else []):
        if _may_fail(step):
            continue
        yield step
        if str(step.get("uses")).startswith("./") and depth < 2:
            action = root.below(step["uses"])
            with suppress(InvalidFileError):
                data = load_yaml("", action.text("action.yml") or action.text("action.yaml")).data
                yield from _steps(root, table(data, "runs").get("steps"), depth + 1)


def _may_fail(part: dict[str, Any]) -> bool:
    return part.get("continue-on-error") is True or part.get("if") is False


def _legs(job: dict[str, Any]) -> list[Mapping[str, object]]:
    with suppress(MatrixError):
        matrix = table(job, "strategy").get("matrix")
        if matrix and (found := combinations(resolve(matrix, {}))):
            return [each.values for each in found]
    return [{}]


def _filled(text: str, leg: Mapping[str, object]) -> str:
    def value(found: re.Match[str]) -> str:
        known = resolve(found[0], {"matrix": leg})
        return str(known) if isinstance(known, str | int | float) else "$UNKNOWN"

    return _EXPRESSION.sub(value, text)
