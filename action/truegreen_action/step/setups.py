"""Reads the run's workflow from the checkout, to measure what it gives each check."""

from dataclasses import replace

from truegreen_action.runner.environment import SECRET_IS_SET, measure_environment
from truegreen_action.runner.git_trace import GitTrace
from truegreen_action.runner.request import RunOptions, RunRequest
from truegreen_action.runner.run import run_request
from truegreen_action.runner.workspace import Workspace
from truegreen_action.step.context import Step
from truegreen_action.step.workflow import Workflow
from truegreen_core.planning.setups import Measured, measure_setup
from truegreen_core.policy.policy import Check
from truegreen_core.receipts.receipt import Environment, RunReceipt


class Setups:
    def __init__(self, step: Step, workspace: Workspace) -> None:
        self._step, self._workspace = step, workspace
        self._variables = step.job.command_variables
        self._key = self._variables.get("GITHUB_JOB", "")
        self._workflow = Workflow(step.job, self._read)
        self._context = self._workflow.context

    def own(self, check: Check) -> Measured:
        return measure_setup(self._workflow.own_jobs, check.run, self._context, self._variables)

    def planned(self, name: str, check: Check) -> str | None:
        """The digest that the job which would run the check will measure, if that is certain."""
        able = [job for job in self._workflow.jobs if job.may_run(name)]
        keys = {job.key for job in [each for each in able if each.needs(self._key)] or able}
        measured = (
            measure_setup(self._workflow.jobs_of(k), check.run, self._context, None) for k in keys
        )
        digests = {each.setup.digest for each in measured}
        return digests.pop() if len(digests) == 1 else None

    def environment(self, check: Check) -> Environment:
        found = measure_environment(check, self._workspace.root, self._variables, self._step.stop)
        return self._without_secrets(found, check)

    def run(self, request: RunRequest, options: RunOptions) -> RunReceipt:
        """Runs a command. A named check's receipt also gets its setup."""
        if request.name is None:
            return run_request(self._workspace, request, options)
        setup, trace = self.own(request.check).setup, GitTrace(self._step.job.private_folder)
        traced = replace(options, variables=trace.added_to(options.variables))
        receipt = run_request(self._workspace, request, traced)
        setup = setup.model_copy(update={"reads_history": trace.finish(self._workspace.root)})
        environment = self._without_secrets(receipt.environment, request.check)
        return receipt.model_copy(update={"setup": setup, "environment": environment})

    def _without_secrets(self, environment: Environment, check: Check) -> Environment:
        """The workflow shows that a variable is a secret, whatever its name."""
        names = self.own(check).secrets & environment.env.keys()
        hidden = {name: SECRET_IS_SET if self._variables.get(name) else None for name in names}
        return environment.model_copy(update={"env": environment.env | hidden})

    def _read(self, path: str) -> bytes | None:
        """Through git, since a sparse checkout may lack the file."""
        repository = self._workspace.repository
        return repository.read("HEAD", path) if repository else None
