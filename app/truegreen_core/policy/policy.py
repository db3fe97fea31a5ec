"""The policy as the rules see it: inherited, normalised and with its defaults filled in."""

import hashlib
from collections.abc import Sequence
from enum import StrEnum
from typing import Literal

import rfc8785
from pydantic import Field

from truegreen_core.model import Frozen
from truegreen_core.policy.selectors import parse_selector
from truegreen_core.policy.stages import Stage

DEFAULT_PATH = ".github/truegreen.yml"

Mode = Literal["enforce", "report"]
Cost = Literal["targeted", "broad"]
AcceptedTrust = Literal["ci", "local"]
DefinitionChanges = Literal["approve", "report"]
Overriders = Literal["admin", "write", "none"]
AdmissionMode = Literal["enforce", "advisory"]


class CheckKind(StrEnum):
    TEST = "test"
    BUILD = "build"
    LINT = "lint"
    FORMAT = "format"


class Requires(Frozen):
    """What must exist before a check starts."""

    files: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()


class Check(Frozen):
    """A named command and the terms on which its receipts count. Durations are seconds."""

    run: str
    kind: CheckKind = CheckKind.TEST
    report: tuple[str, ...] = ()
    # Left out when unset, so that a policy without it is stored as it always was.
    count: str | None = Field(None, exclude_if=lambda pattern: pattern is None)
    # Empty means the whole tree less `no-impact`.
    inputs: tuple[str, ...] = ()
    depends_on: tuple[str, ...] = ()
    proves: tuple[str, ...] = ()
    cost: Cost = "targeted"
    accept: tuple[AcceptedTrust, ...] = ("ci",)
    variants: tuple[str, ...] = ()
    toolchain: tuple[str, ...] = ()
    timeout: float = 600.0
    working_directory: str = "."
    env: tuple[str, ...] = ()
    requires: Requires = Field(default_factory=Requires)
    min_tests: int = 1
    # Empty accepts every confinement.
    confinement: tuple[str, ...] = ()
    max_age: float | None = None
    # A file name under .github/workflows.
    workflow: str | None = None
    post_deploy: bool = False

    @property
    def definition(self) -> str:
        """The hash of the keys that change what a run proves.

        Receipts store it. Defaults are left out, so that a key added later does not move it.
        """
        keys = self.model_dump(mode="json", include=_DEFINING_KEYS, exclude_defaults=True)
        canonical = {
            key.replace("_", "-"): sorted(set(value)) if isinstance(value, list) else value
            for key, value in keys.items()
        }
        return hashlib.sha256(rfc8785.dumps(canonical)).hexdigest()


# `inputs` and `depends-on` act through the input digest. The remaining keys say when to run the
# check and which receipts to accept, and are applied whenever a receipt is judged.
_DEFINING_KEYS = {
    "run",
    "kind",
    "report",
    "count",
    "working_directory",
    "env",
    "toolchain",
    "min_tests",
    "post_deploy",
}


class Workflows(Frozen):
    ignore: tuple[str, ...] = ()
    must_run: tuple[str, ...] = ()


class External(Frozen):
    """Another provider's check run, pinned to the id of the App that may post it."""

    name: str
    app: int


class Admission(Frozen):
    mode: AdmissionMode = "enforce"
    # Seconds a day.
    ad_hoc_budget: float = 1800.0


class Extends(Frozen):
    """Where the parent policy is. No `ref` means that repository's default branch."""

    repository: str
    path: str = DEFAULT_PATH
    ref: str | None = None

    def __str__(self) -> str:
        path = "" if self.path == DEFAULT_PATH else f":{self.path}"
        return self.repository + path + (f"@{self.ref}" if self.ref else "")


class Policy(Frozen):
    """`Policy()` is what holds in a repository without a policy file."""

    version: Literal[1] = 1
    mode: Mode = "enforce"
    workflows: Workflows = Field(default_factory=Workflows)
    external: tuple[External, ...] = ()
    no_impact: tuple[str, ...] = ()
    scratch: tuple[str, ...] = ()
    checks: dict[str, Check] = Field(default_factory=dict)
    tests: Literal["none"] | None = None
    definition_changes: DefinitionChanges = "approve"
    override: Overriders = "admin"
    admission: Admission = Field(default_factory=Admission)
    extends: Extends | None = None
    # Only the stages that were written out: ask `gate`.
    gates: dict[Stage, tuple[str, ...]] = Field(default_factory=dict)
    # Checks that a pull request brings and the base lacks. Their `inputs` claim no file.
    added_checks: tuple[str, ...] = ()

    def gate(self, stage: Stage | str) -> tuple[str, ...]:
        """The names of the checks that a stage needs, in the order of `checks`."""
        needed = self._needed(Stage(stage))
        return tuple(name for name in self.checks if name in needed)

    def ignores(self, file: str, keys: Sequence[str] = ()) -> bool:
        """Whether this job or, with no keys, this whole workflow file is exempt."""
        listed = any(parse_selector(entry).covers(file, keys) for entry in self.workflows.ignore)
        return listed and not self.must_run(file, keys)

    def must_run(self, file: str, keys: Sequence[str] = ()) -> bool:
        """Whether skipping this job, or this whole file, skips something under `must-run`."""
        selectors = map(parse_selector, self.workflows.must_run)
        return any(each.covers(file, keys) or each.lies_within(file, keys) for each in selectors)

    def _needed(self, stage: Stage) -> set[str]:
        if stage is Stage.REVIEW:
            return {*self._needed(Stage.TASK), *self.gates.get(stage, ())}
        if stage in self.gates or stage is Stage.MERGE:
            return set(self.gates.get(stage, ()))
        if stage in (Stage.RELEASE, Stage.DEPLOYMENT):
            return self._needed(Stage.MERGE)
        return {
            name
            for name, check in self.checks.items()
            if not check.post_deploy and (stage is Stage.COMPLETION or check.cost == "targeted")
        }
