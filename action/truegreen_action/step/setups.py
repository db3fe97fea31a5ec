"""Reads the run's workflow from the checkout, to measure what it gives each check."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, cached_property

from truegreen_action.runner.environment import SECRET_IS_SET, measure_environment
from truegreen_action.runner.git_trace import GitTrace
from truegreen_action.runner.request import RunOptions, RunRequest
from truegreen_action.runner.run import run_request
from truegreen_action.runner.workspace import Workspace
from truegreen_action.step.context import Step
from truegreen_core.documents.yaml import load_yaml
from truegreen_core.errors import InvalidFileError
from truegreen_core.planning.job_steps import Data, WrittenJob, written_jobs
from truegreen_core.planning.setups import ALL_SECRETS, Measured, measure_setup
from truegreen_core.policy.policy import Check
from truegreen_core.receipts.receipt import Environment, RunReceipt
from truegreen_core.workflows.expressions.values import Known

_FROM_VARIABLES = (
    *("event_name", "ref", "ref_name", "ref_type", "ref_protected", "head_ref", "base_ref", "sha"),
    *("actor", "actor_id", "triggering_actor", "run_id", "run_number", "run_attempt", "workflow"),
    *("repository", "repository_id", "repository_owner", "repository_owner_id", "server_url"),
)


class Setups:
    def __init__(self, step: Step, workspace: Workspace) -> None:
        self._step, self._workspace = step, workspace
        self._variables = step.job.command_variables
        self._key = self._variables.get("GITHUB_JOB", "")

    def own(self, check: Check) -> Measured:
        return measure_setup(self._jobs_of(self._key), check.run, self._context, self._variables)

    def planned(self, name: str, check: Check) -> str | None:
        """The digest that the job which would run the check will measure, if that is certain."""
        able = [job for job in self._jobs if job.may_run(name)]
        keys = {job.key for job in [each for each in able if each.needs(self._key)] or able}
        measured = (measure_setup(self._jobs_of(k), check.run, self._context, None) for k in keys)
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

    def _jobs_of(self, key: str) -> list[WrittenJob]:
        return [job for job in self._jobs if job.key == key]

    @cached_property
    def _jobs(self) -> list[WrittenJob]:
        # OWNER/NAME/PATH@REF
        reference = self._variables.get("GITHUB_WORKFLOW_REF", "")
        path = reference.split("/", 2)[-1].partition("@")[0]
        return list(written_jobs(cache(self._read), path, self._context))

    def _read(self, path: str) -> object:
        """Through git, since a sparse checkout may lack the file."""
        repository = self._workspace.repository
        text = repository.ask("cat-file", "blob", f"HEAD:{path}") if repository else None
        try:
            return load_yaml(path, text.encode(errors="replace")).data if text else None
        except InvalidFileError:
            return None

    @cached_property
    def _context(self) -> Data:
        job = self._step.job
        github: dict[str, object] = {
            name: self._variables.get(f"GITHUB_{name.upper()}", "") for name in _FROM_VARIABLES
        }
        event = json.loads(json.dumps(job.event()), object_hook=Known)
        source = "Dependabot" if github["actor"] == "dependabot[bot]" else ALL_SECRETS
        github |= {"event": event, "secret_source": "None" if job.is_from_fork else source}
        inputs = event.get("inputs") if isinstance(event, Mapping) else None
        return {"github": github, "inputs": inputs or Known()}
