"""The run's workflow as the checkout has it, with the facts that its expressions can read."""

import json
from collections.abc import Callable, Mapping
from functools import cache, cached_property, partial
from pathlib import Path

from truegreen_action.git.sparse import left_out
from truegreen_action.step.job import Job
from truegreen_core.documents.yaml import load_yaml
from truegreen_core.errors import InvalidFileError
from truegreen_core.planning.job_steps import Data, WrittenJob, written_jobs
from truegreen_core.planning.setups import ALL_SECRETS
from truegreen_core.workflows.expressions.values import Known

_FROM_VARIABLES = (
    *("event_name", "ref", "ref_name", "ref_type", "ref_protected", "head_ref", "base_ref", "sha"),
    *("actor", "actor_id", "triggering_actor", "run_id", "run_number", "run_attempt", "workflow"),
    *("repository", "repository_id", "repository_owner", "repository_owner_id", "server_url"),
)


class Workflow:
    def __init__(self, job: Job, read: Callable[[str], bytes | None]) -> None:
        self._job, self._read = job, read

    @classmethod
    def in_workspace(cls, job: Job) -> "Workflow":
        """For when the checkout is not known yet."""
        found = (cls(job, partial(_read_in, root)) for root in job.checkouts)
        return next((each for each in found if each.own_jobs), cls(job, lambda _: None))

    @cached_property
    def jobs(self) -> list[WrittenJob]:
        # OWNER/NAME/PATH@REF
        reference = self._job.variables.get("GITHUB_WORKFLOW_REF", "")
        path = reference.split("/", 2)[-1].partition("@")[0]
        return list(written_jobs(cache(self._data), path, self.context))

    @property
    def own_jobs(self) -> list[WrittenJob]:
        """Several, if called workflows have jobs with the same key."""
        return self.jobs_of(self._job.variables.get("GITHUB_JOB", ""))

    def jobs_of(self, key: str) -> list[WrittenJob]:
        return [job for job in self.jobs if job.key == key]

    @cached_property
    def context(self) -> Data:
        job = self._job
        github: dict[str, object] = {
            name: job.variables.get(f"GITHUB_{name.upper()}", "") for name in _FROM_VARIABLES
        }
        event = json.loads(json.dumps(job.event()), object_hook=Known)
        source = "Dependabot" if github["actor"] == "dependabot[bot]" else ALL_SECRETS
        github |= {"event": event, "secret_source": "None" if job.is_from_fork else source}
        inputs = event.get("inputs") if isinstance(event, Mapping) else None
        return {"github": github, "inputs": inputs or Known()}

    def _data(self, path: str) -> object:
        content = self._read(path) if path else None
        try:
            return load_yaml(path, content).data if content else None
        except InvalidFileError:
            return None


def _read_in(root: Path, path: str) -> bytes | None:
    return (root / path).read_bytes() if (root / path).is_file() else left_out(root, path).get(path)
