"""The policy as the rules see it: inherited, normalised and with its defaults filled in.

Each key of the file is declared here alone: the loader and the JSON Schema follow the fields.
Give a new one `exclude_if` for its default, so that a policy without it is stored as before.
"""

import hashlib
import re
from collections.abc import Sequence
from enum import StrEnum
from typing import Annotated, ClassVar, Literal

import rfc8785
from pydantic import Field

from truegreen_core.model import Frozen
from truegreen_core.policy import values
from truegreen_core.policy.external import External
from truegreen_core.policy.reader import Section
from truegreen_core.policy.selectors import parse_selector
from truegreen_core.policy.stages import Stage
from truegreen_core.policy.values import Count, Globs, NotEmpty, Text, Texts

DEFAULT_PATH = ".github/truegreen.yml"

Mode = Literal["enforce", "report"]
Cost = Literal["targeted", "broad"]
AcceptedTrust = Literal["ci", "local"]
DefinitionChanges = Literal["approve", "losses", "report"]
Overriders = Literal["admin", "write", "none"]
AdmissionMode = Literal["enforce", "advisory"]


class CheckKind(StrEnum):
    TEST = "test"
    BUILD = "build"
    LINT = "lint"
    FORMAT = "format"


class Requires(Section):
    files: Texts = Field((), description="Paths that must exist.")
    tools: Texts = Field((), description="Programs that must be on PATH.")


class Check(Section):
    """A named command and the conditions under which its receipts count."""

    inheritable = ("run",)
    hints: ClassVar = {
        "command": "Did you mean `run`?",
        "needs": "Did you mean `depends-on`?",
        "paths": "Did you mean `inputs`?",
        "timeout-minutes": "Did you mean `timeout`? It takes a unit, as in `10m`.",
    }

    run: Annotated[str, Text("a shell command")] = Field(description="The shell command.")
    kind: CheckKind = Field(CheckKind.TEST, description="Default: test.")
    report: Globs = Field((), description="Test reports to read. Default: the runner's output.")
    count: values.CountPattern | None = Field(
        None,
        description="A pattern for the output, with the groups passed, failed and skipped.",
        exclude_if=lambda pattern: pattern is None,
    )
    test_files: Globs = Field(
        (),
        description="Its tests, fixtures and runner settings. Default: their usual names.",
        exclude_if=lambda globs: not globs,
    )
    inputs: Globs = Field(
        (), description="The files it depends on. Default: the whole tree less no-impact."
    )
    depends_on: Texts = Field((), description="Checks whose inputs count as this one's too.")
    proves: Texts = Field((), description="The properties that a pass establishes.")
    cost: Cost = Field("targeted", description="Default: targeted.")
    accept: Annotated[tuple[AcceptedTrust, ...], NotEmpty()] = Field(
        ("ci",), description="Whose receipts count at the merge gate and later. Default: ci."
    )
    variants: Texts = Field((), description="One receipt is needed for each.")
    toolchain: Texts = Field((), description="Commands whose output identifies the tools.")
    timeout: values.PositiveSeconds = Field(600.0, description="How long it may run. Default: 10m.")
    working_directory: values.Folder = Field(".", description="Where it runs. Default: the root.")
    env: values.Variables = Field(
        (), description="Variables whose values, hashed, are part of a run's identity."
    )
    requires: Requires = Field(
        default_factory=Requires, description="What must exist before it starts."
    )
    min_tests: Annotated[
        int, Count("a whole number from 1", "A check that runs no test needs another `kind`.")
    ] = Field(1, description="The fewest executed tests that pass. Default: 1.")
    confinement: Texts = Field(
        (), description="The confinements whose receipts count. Default: all."
    )
    max_age: values.PositiveSeconds | None = Field(
        None, description="How long a receipt counts. Default: no limit."
    )
    workflow: values.WorkflowFile | None = Field(
        None, description="The only workflow file allowed to produce it."
    )
    post_deploy: bool = Field(
        False, description="Bound to one deployment, and never reused. Default: false."
    )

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


class Workflows(Section):
    ignore: values.Selectors = Field((), description="Workflows and jobs that are not required.")
    must_run: values.Selectors = Field(
        (), description="Jobs that may not be skipped. Beats ignore."
    )


class Admission(Section):
    shorthand = "mode"

    mode: AdmissionMode = Field("enforce", description="Default: enforce.")
    ad_hoc_budget: values.Seconds = Field(
        1800.0, description="Time a day for commands that are not checks. Default: 30m."
    )


class Extends(Frozen):
    """Where the parent policy is. No `ref` means that repository's default branch."""

    repository: str
    path: str = DEFAULT_PATH
    ref: str | None = None

    def __str__(self) -> str:
        path = "" if self.path == DEFAULT_PATH else f":{self.path}"
        return self.repository + path + (f"@{self.ref}" if self.ref else "")


_EXTENDS = r"^([A-Za-z0-9_-]+/[A-Za-z0-9_.-]+)(?::([^@\s]+))?(?:@(\S+))?$"


def _extends(text: str) -> Extends:
    repository, path, ref = re.findall(_EXTENDS, text)[0]
    if ".." in ref:
        raise ValueError(f"`{ref[:80]}` is not a ref. Name a branch, a tag or a commit.")
    return Extends(
        repository=values.relative_path(repository),
        path=values.relative_path(path or DEFAULT_PATH),
        ref=ref or None,
    )


EXTENDS = Text(
    "`owner/repo[:path][@ref]`", "Write it as `my-org/.github`, for example.", _EXTENDS, _extends
)


class Policy(Section):
    """`Policy()` is what holds in a repository without a policy file."""

    hints = dict.fromkeys(Workflows.file_keys(), "Move it under `workflows`.")

    version: Annotated[
        Literal[1], Count("`1`", "Write `version: 1`, or upgrade Truegreen.", maximum=1)
    ] = Field(1, description="The version of this format.")
    mode: Mode = Field("enforce", description="report never blocks. Default: enforce.")
    workflows: Workflows = Field(
        default_factory=Workflows, description="Exceptions to which jobs are required."
    )
    external: tuple[External, ...] = Field(
        (), description="Other providers' check runs and commit statuses that are required."
    )
    no_impact: Globs = Field(
        (), description="Files that affect no check unless its inputs name them."
    )
    claimed: Globs = Field(
        (),
        description="Files that affect a check with inputs only through its inputs or depends-on.",
        exclude_if=lambda globs: not globs,
    )
    scratch: Globs = Field((), description="Untracked files that a run may find or leave.")
    rewritten: Globs = Field(
        (),
        description="Tracked files that a job's steps may rewrite, such as a lock file.",
        exclude_if=lambda globs: not globs,
    )
    checks: dict[values.CheckName, Check] = Field(
        default_factory=dict, description="Named commands whose receipts prove something."
    )
    tests: Literal["none"] | None = Field(
        None, description="Declares that the repository has no tests."
    )
    definition_changes: DefinitionChanges = Field(
        "approve",
        description="Which weakenings need approval: all, only losses, or none. Default: approve.",
    )
    approvers: values.Approvers = Field(
        (),
        description="The logins and @org/teams that alone can approve a loss.",
        exclude_if=lambda approvers: not approvers,
    )
    lost_tests: Literal["approve", "report"] = Field(
        "approve",
        description="Whether lost tests need approval or are only listed. Default: approve.",
        exclude_if=lambda choice: choice == "approve",
    )
    changed_tests: Literal["report", "approve"] = Field(
        "report",
        description="Whether changed tests are only listed or need approval. Default: report.",
        exclude_if=lambda choice: choice == "report",
    )
    override: Overriders = Field("admin", description="Who may override the gate. Default: admin.")
    admission: Admission = Field(
        default_factory=Admission,
        description="Whether a needless broad run is denied or warned about.",
    )
    extends: Annotated[Extends, EXTENDS] | None = Field(
        None, description="A policy that supplies defaults: owner/repo[:path][@ref]."
    )
    # Only the stages that were written out: ask `gate`.
    gates: dict[Stage, Texts] = Field(
        default_factory=dict, description="The checks that each stage needs."
    )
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
