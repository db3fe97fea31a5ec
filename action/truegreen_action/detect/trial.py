"""`init --try`: runs the checks that were found, and requires those that pass."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from truegreen_action.detect.adoption import UNTRIED_TESTS
from truegreen_action.detect.candidate import Candidate
from truegreen_action.detect.catalogue import Catalogue
from truegreen_action.detect.countable import count_in
from truegreen_action.detect.templates import policy_text
from truegreen_action.git.repository import Repository
from truegreen_action.manifests.project import Project
from truegreen_action.runner.preflight import PreflightError, preflight
from truegreen_action.runner.prerequisites import builds_of
from truegreen_action.runner.request import RunOptions, escape_glob, named_requests
from truegreen_action.runner.run import run_request
from truegreen_action.runner.workspace import Workspace
from truegreen_core.policy.load import POLICY_PATHS, load_policy
from truegreen_core.receipts.describe import describe_outcome
from truegreen_core.receipts.outcome import Outcome
from truegreen_core.receipts.receipt import RunReceipt

_PASSES = (Outcome.PASS, Outcome.PASS_DIRTY)
# One run can show the files that it leaves, and the next one how its summary reads.
_MAX_RUNS = 3


def tried(
    catalogue: Catalogue, repository: Repository, options: RunOptions, say: Callable[[str], None]
) -> Catalogue:
    """Raises KeyboardInterrupt once `options.stop` is set."""
    with TemporaryDirectory() as builds:
        trial = _Trial(catalogue, repository, options, Path(builds))
        for name in trial.order():
            say(f"==> {name}: {trial.checks[name].run}")
            say(f"{name}: {trial.attempt(name)}")
    remarks = [each for each in catalogue.remarks if each != UNTRIED_TESTS]
    if not any(each.is_required for each in trial.checks.values()):
        remarks.append("No check passed. Install the project's dependencies, and try again.")
    return replace(trial.catalogue, remarks=remarks)


class _Trial:
    def __init__(
        self, catalogue: Catalogue, repository: Repository, options: RunOptions, builds: Path
    ) -> None:
        self._first, self._repository, self._options = catalogue, repository, options
        self._builds, self._scratch = builds, list(catalogue.scratch)
        self.checks = {each.name: each for each in catalogue.checks}

    @property
    def catalogue(self) -> Catalogue:
        return replace(self._first, checks=list(self.checks.values()), scratch=self._scratch)

    def order(self) -> list[str]:
        policy = self._workspace().policy
        names = (each for name in self.checks for each in (*builds_of(policy, name), name))
        return [name for name in dict.fromkeys(names) if not self.checks[name].obstacle]

    def attempt(self, name: str) -> str:
        """Sets the check's `doubt` by what happens, and gives that in a word."""
        known = set(Project.of(self._repository).all_files)
        try:
            for _ in range(_MAX_RUNS):
                receipt = self._run(name)
                if not self._learns_from(self.checks[name], receipt, known):
                    break
        except PreflightError as error:
            outcome, doubt = "refused", f"it could not start: {error.problems[0]}"
        else:
            outcome, doubt = "pass", ""
            if receipt.outcome not in _PASSES:
                outcome = receipt.outcome.value
                doubt = f"it did not pass when tried ({outcome}). {describe_outcome(receipt)}"
        self.checks[name] = replace(self.checks[name], doubt=doubt.rstrip("."))
        return outcome

    def _learns_from(self, check: Candidate, receipt: RunReceipt, known: set[str]) -> bool:
        """Whether the policy now describes the check better, so that it may pass."""
        if receipt.outcome is Outcome.UNCOUNTED and not (check.count or check.report):
            self.checks[check.name] = replace(check, count=count_in(receipt.output_tail))
            return bool(self.checks[check.name].count)
        if receipt.outcome is not Outcome.TREE_CHANGED or known & set(receipt.changed.paths):
            return False
        project = Project(self._repository.root, tuple(sorted(known)))
        left = set(Project.of(self._repository).all_files) - known
        self._scratch += sorted({_scratch_for(path, project) for path in left} - {*self._scratch})
        return True

    def _run(self, name: str) -> RunReceipt:
        workspace = self._workspace()
        (request,) = named_requests(workspace.policy, [name])
        preflight(workspace.root, [request], self._options.variables)
        receipt = run_request(workspace, request, self._options)
        if self._options.stop.is_set():
            raise KeyboardInterrupt
        return receipt

    def _workspace(self) -> Workspace:
        policy = load_policy(POLICY_PATHS[0], policy_text(self.catalogue, with_workflow=False))
        repository = self._repository
        return Workspace(repository.root, repository, policy, builds_folder=self._builds)


def _scratch_for(path: str, before: Project) -> str:
    """The outermost folder that the run made, else the file."""
    folders = [each.prefix for each in before.at(path).upwards()[::-1]]
    made = next((each for each in folders if not before.starting_with(each)), None)
    return escape_glob(made) + "**" if made else escape_glob(path)
