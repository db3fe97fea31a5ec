"""The job around the step, as the runner's variables describe it."""

import json
import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from truegreen_action.step.inputs import NAMES, variables_of
from truegreen_core.exchange.submission import JobClaim
from truegreen_core.receipts.bounds import fit_name
from truegreen_core.workflows.expressions.values import Known

_OWN = "TRUEGREEN_STEP_"
# action/bootstrap/python saves `=VALUE` for a variable that the job had, and nothing otherwise.
_SAVED = f"{_OWN}SAVED_"
_NOT_IN_A_PLAIN_STEP = frozenset(
    {"GITHUB_ACTION_PATH", "__PYVENV_LAUNCHER__", *(v for n in NAMES for v in variables_of(n))}
)
_PLAIN_VALUE = re.compile(r"[\w.+/:@-]+")


@dataclass(frozen=True)
class Job:
    variables: Mapping[str, str]

    @property
    def workspace(self) -> Path:
        return Path(self._text("GITHUB_WORKSPACE") or ".").resolve()

    @property
    def checkouts(self) -> list[Path]:
        """Where the repository may be. The input `path` of actions/checkout puts it in a folder."""
        return [self.workspace, *sorted(each.parent for each in self.workspace.glob("*/.git"))]

    @cached_property
    def private_folder(self) -> Path:
        """Outside the working tree, and shared by the steps of this job alone."""
        if not self._text("RUNNER_TEMP"):
            return Path(tempfile.mkdtemp(prefix="truegreen-"))
        folder = Path(self._text("RUNNER_TEMP")).resolve() / "truegreen"
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    @property
    def claim(self) -> JobClaim:
        return JobClaim(
            repository_id=self._number("GITHUB_REPOSITORY_ID"),
            run_id=self._number("GITHUB_RUN_ID"),
            run_attempt=self._number("GITHUB_RUN_ATTEMPT"),
            check_run_id=self._number(f"{_OWN}CHECK_RUN_ID") or None,
            runner_name=fit_name(self._text("RUNNER_NAME")),
            key=fit_name(self._text("GITHUB_JOB")),
        )

    @property
    def repository(self) -> str:
        return self._text("GITHUB_REPOSITORY")

    @property
    def token(self) -> str | None:
        """The job's own token for GitHub, which no command is given."""
        return self._text(f"{_OWN}TOKEN") or None

    @property
    def matrix(self) -> Known:
        return json.loads(self._text(f"{_OWN}MATRIX") or "null", object_hook=Known) or Known()

    @property
    def default_variant(self) -> str:
        """Such as `test (os=linux, python=3.12)`, so that no two legs share one."""
        matrix = self.matrix
        values = ", ".join(f"{axis}={_matrix_value(matrix[axis])}" for axis in sorted(matrix))
        return self._text("GITHUB_JOB") + (f" ({values})" if values else "")

    @property
    def is_from_fork(self) -> bool:
        head, base = (self.event("pull_request", side, "repo", "id") for side in ("head", "base"))
        return self._text("GITHUB_EVENT_NAME") != "pull_request_target" and head != base

    @property
    def command_variables(self) -> dict[str, str]:
        """What a plain `run` step would see in this place."""
        variables = {
            name: value
            for name, value in self.variables.items()
            if name not in _NOT_IN_A_PLAIN_STEP and not name.startswith(_OWN)
        }
        for name, saved in self.variables.items():
            if name.startswith(_SAVED) and saved:
                variables[name.removeprefix(_SAVED)] = saved[1:]
            elif name.startswith(_SAVED):
                variables.pop(name.removeprefix(_SAVED), None)
        return variables

    def event(self, *keys: str) -> object:
        """A value of the event's payload, or None."""
        value = self._payload
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    @cached_property
    def _payload(self) -> object:
        try:
            return json.loads(Path(self._text("GITHUB_EVENT_PATH")).read_bytes())
        except (OSError, ValueError):
            return None

    def _text(self, name: str) -> str:
        return self.variables.get(name, "")

    def _number(self, name: str) -> int:
        return int(self._text(name)) if self._text(name).isdecimal() else 0


def _matrix_value(value: object) -> str:
    if isinstance(value, str) and _PLAIN_VALUE.fullmatch(value):
        return value
    return json.dumps(value, sort_keys=True, ensure_ascii=False, separators=(",", ":"))
