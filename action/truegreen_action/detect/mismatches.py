"""Where a valid policy disagrees with the files and workflows beside it."""

from collections.abc import Iterator
from dataclasses import dataclass

from truegreen_action.detect.countable import UNKNOWN_RUNNER, obstacle_in
from truegreen_action.detect.templates import PLACEHOLDER_OWNER
from truegreen_action.detect.workflow_files import WorkflowFiles
from truegreen_action.manifests.project import Project, table
from truegreen_action.runner import gofmt
from truegreen_core.documents.yaml import Document
from truegreen_core.errors import Problem
from truegreen_core.exchange.downloads import stray_downloads
from truegreen_core.policy.globs import GlobSet, InvalidGlobError, split_globs
from truegreen_core.policy.policy import Check, CheckKind, Policy
from truegreen_core.policy.reader import suggest
from truegreen_core.policy.selectors import WORKFLOWS_FOLDER, parse_selector
from truegreen_core.policy.stages import Stage
from truegreen_core.workflows.workflow import Step


@dataclass(frozen=True)
class Comparison:
    policy: Policy
    document: Document
    project: Project
    workflows: WorkflowFiles

    def warnings(self) -> list[Problem]:
        found = [*self._idle_patterns("no-impact"), *self._idle_patterns("claimed")]
        found += self._idle_selectors()
        for name, check in self.policy.checks.items():
            found += self._idle_patterns("checks", name, "inputs")
            found += self._about_check(name, check)
        found += [*self._checks_that_nothing_runs(), *self._unknown_checks(), *self._placeholders()]
        found += [e for each, _ in self.workflows.parsed for e in stray_downloads(each)]
        return sorted(found, key=lambda problem: (problem.path, problem.line or 0))

    def _written(self, *keys: str) -> list[tuple[str, int | None]]:
        """The entries of a list in this file, with their lines. Inherited ones are left out."""
        value = table(self.document.data, *keys[:-1]).get(keys[-1])
        entries = value if isinstance(value, list) else [] if value is None else [value]
        return [(str(each), self.document.line(*keys, n)) for n, each in enumerate(entries)]

    def _warn(self, line: int | None, cause: str, fix: str) -> Problem:
        return Problem(self.document.path, line, cause, fix)

    def _matches_a_file(self, pattern: str) -> bool:
        try:
            return any(map(GlobSet([pattern]).matches, self.project.all_files))
        except InvalidGlobError:
            return False

    def _idle_patterns(self, *keys: str) -> Iterator[Problem]:
        written = self._written(*keys)
        for pattern, line in ((each, at) for text, at in written for each in split_globs(text)):
            if self._matches_a_file(pattern):
                continue
            fix = "Correct it, or remove it."
            if self._matches_a_file(f"**/{pattern}"):
                fix = f"Patterns start at the repository's root. Did you mean `**/{pattern}`?"
            yield self._warn(line, f"`{pattern}` in `{keys[-1]}` matches no file.", fix)

    def _idle_selectors(self) -> Iterator[Problem]:
        jobs = [(each.path, key) for each, _ in self.workflows.parsed for key in each.jobs]
        names = [f"{path.removeprefix(WORKFLOWS_FOLDER)}:{key}" for path, key in jobs]
        broken = [problem.path for problem in self.workflows.problems]
        for key in ("ignore", "must-run"):
            for entry, line in self._written("workflows", key):
                selector = parse_selector(entry)
                if not (
                    any(selector.covers(p, [j]) or selector.lies_within(p, [j]) for p, j in jobs)
                    or any(parse_selector(selector.file).covers(path, []) for path in broken)
                ):
                    choices = names if selector.job else {n.partition(":")[0]: 0 for n in names}
                    fix = suggest(entry, choices) if names else "Remove it."
                    yield self._warn(line, f"`{entry}` in `{key}` matches no workflow job.", fix)

    def _about_check(self, name: str, check: Check) -> Iterator[Problem]:
        def line(key: str) -> int | None:
            return self.document.line("checks", name, key)

        if not (self.project.root / check.working_directory).is_dir():
            cause = f"`{name}` runs in `{check.working_directory}`, which is not a folder."
            yield self._warn(
                line("working-directory"), cause, "Write it from the repository's root."
            )
        if check.workflow and not self.project.has(WORKFLOWS_FOLDER + check.workflow):
            cause = f"Only `{check.workflow}` may produce `{name}`, and there is no such workflow."
            yield self._warn(line("workflow"), cause, "Correct the name, or remove the key.")
        if check.kind is CheckKind.TEST:
            folder = self.project.root / check.working_directory
            obstacle = obstacle_in(check.run, folder, has_report=bool(check.report or check.count))
            reason, _, fix = obstacle.partition(": ")
            # A script may well start a runner that is known.
            if obstacle not in ("", UNKNOWN_RUNNER):
                cause = f"`{name}` is unlikely to pass: {reason}."
                yield self._warn(line("run"), cause, f"To fix it, {fix}.")
        if gofmt.checks_nothing(check.run):
            yield self._warn(line("run"), f"`{name}` will fail.", gofmt.NO_PATH)

    def _checks_that_nothing_runs(self) -> Iterator[Problem]:
        jobs = [job for each, _ in self.workflows.parsed for job in each.jobs.values()]
        steps = [step for _, step in self.workflows.steps()]
        # A called workflow or a computed input could run any check.
        if any(job.uses for job in jobs) or any("${{" in s.inputs.get("check", "") for s in steps):
            return
        lines = dict(self._written("gates", "merge"))
        for name in self.policy.gate(Stage.MERGE):
            check = self.policy.checks[name]
            if "local" not in check.accept and not any(_runs(s, name, check) for s in steps):
                cause = f"Merging needs `{name}`, and no workflow step runs it with the Action."
                fix = f"Add a step with `check: {name}`, or take it out of `gates.merge`."
                yield self._warn(lines.get(name), cause, fix)

    def _unknown_checks(self) -> Iterator[Problem]:
        for workflow, step in self.workflows.steps():
            if not _is_the_action(step) or "${{" in step.inputs.get("check", ""):
                continue
            for name in _checks_named(step):
                if name not in self.policy.checks:
                    fix = suggest(name, self.policy.checks) if self.policy.checks else "Define it."
                    yield Problem(
                        workflow.path, step.line, f"The policy has no check `{name}`.", fix
                    )

    def _placeholders(self) -> Iterator[Problem]:
        for workflow, step in self.workflows.steps():
            if (step.uses or "").startswith(f"{PLACEHOLDER_OWNER}/"):
                cause = f"`{PLACEHOLDER_OWNER}` is a placeholder, so this step cannot run."
                fix = "Write the owner of your own copy of Truegreen."
                yield Problem(workflow.path, step.line, cause, fix)


def _checks_named(step: Step) -> list[str]:
    return step.inputs.get("check", "").replace(",", " ").split()


def _runs(step: Step, name: str, check: Check) -> bool:
    named, command = _checks_named(step), step.inputs.get("run", "").strip()
    runs_the_whole_gate = _is_the_action(step) and not named and not command
    return runs_the_whole_gate or name in named or command == check.run.strip()


def _is_the_action(step: Step) -> bool:
    return "truegreen" in (step.uses or "").lower()
