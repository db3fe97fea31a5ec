"""The run receipt: what a command did to which tree.

Stored receipts must always load again, so a new field needs a default.
"""

from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import AwareDatetime, Field, StringConstraints

from truegreen_core.model import Frozen, GitId
from truegreen_core.policy.policy import CheckKind
from truegreen_core.receipts.bounds import (
    MAX_LISTED,
    Amount,
    CommandText,
    FileList,
    Name,
    Note,
    PathText,
    Sha256,
    Tail,
)
from truegreen_core.receipts.changed_tests import BaseTests, Edits
from truegreen_core.receipts.outcome import Cause, Outcome
from truegreen_core.receipts.test_names import TestNames
from truegreen_core.receipts.test_set import TestSet

UNCONFINED = "none"
CONTAINER = "container"
HOSTED_RUNNER = "hosted-runner"


class Label(StrEnum):
    """Whether a failure also happens on the base commit. No label makes it green."""

    NEW = "new"
    PRE_EXISTING = "pre_existing"
    UNVERIFIED = "unverified_as_pre_existing"


class Baseline(Frozen):
    """A failure compared with the base commit. `outcome` is None if nothing was run there."""

    label: Label = Label.UNVERIFIED
    commit: GitId | None = None
    outcome: Outcome | None = None
    tests: dict[Name, Label] = Field(default_factory=dict, max_length=MAX_LISTED)
    note: Note = ""


class Environment(Frozen):
    platform: Name = ""  # such as `linux-x86_64`
    # What each of the check's `toolchain` commands printed.
    toolchain: dict[Name, Name] = Field(default_factory=dict, max_length=MAX_LISTED)
    # The hash of each of the check's `env` variables; None for one that is not set.
    env: dict[Name, Sha256 | None] = Field(default_factory=dict, max_length=MAX_LISTED)


class Setup(Frozen):
    """What its workflow gave a check: the job's steps and variables, as they came out."""

    digest: Sha256 | None = None  # None if some of it cannot be known
    is_constant: bool = False  # no event, setting or missing secret has a part in it
    reads_history: bool = False  # the command was seen to read the checkout's history


class Leftovers(Frozen):
    """A run's `dirty` and `changed` files, by what would mend them."""

    untracked: FileList = Field(default_factory=FileList)
    edited: FileList = Field(default_factory=FileList)  # tracked, and edited in a job
    unnormalized: FileList = Field(default_factory=FileList)  # committed with CRLF, now `text`


class RunReceipt(Frozen):
    version: Literal[1] = 1
    id: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{32}$")]

    # What ran. An ad hoc command has no check and no definition.
    check: Name | None = None
    variant: Name = ""
    kind: CheckKind
    command: CommandText
    working_directory: PathText = "."
    definition: Sha256 | None = None
    reports: Annotated[tuple[PathText, ...], Field(max_length=MAX_LISTED)] = ()  # globs
    min_tests: Amount = 1

    # How it ended. Only `no_tests` has no exit code.
    outcome: Outcome
    cause: Cause | None = None
    returncode: Annotated[int, Field(ge=-(2**31), lt=2**32, strict=True)] | None
    duration_ms: Amount
    started_at: AwareDatetime
    output_tail: Tail = ""
    note: Note = ""  # why the tests could not be counted, or the tree could not be read

    # The set.
    tests: TestSet | None = None
    # A format check's findings: in files changed since the base, and in all others.
    findings: FileList = Field(default_factory=FileList)
    inherited: FileList = Field(default_factory=FileList)
    baseline: Baseline | None = None
    base_tests: BaseTests | None = Field(None, exclude_if=lambda second: second is None)
    edits: Edits | None = Field(None, exclude_if=lambda edits: edits is None)  # in a clone

    # The reference. A run with no checkout has none; one before the first commit has only trees.
    commit: GitId | None = None
    base: GitId | None = None
    tree_before: GitId | None = None
    tree_after: GitId | None = None
    inputs_digest: Sha256 | None = None
    dirty: FileList = Field(default_factory=FileList)  # uncommitted when the run began
    changed: FileList = Field(default_factory=FileList)  # changed while it ran
    leftovers: Leftovers | None = Field(None, exclude_if=lambda found: found is None)
    # Tracked files that were not the commit's, as the policy's `rewritten` allows.
    rewritten: FileList = Field(default_factory=FileList, exclude_if=lambda files: not files.count)
    sparse_checkout: bool = False

    # The confinement.
    confinement: Name = UNCONFINED
    environment: Environment = Field(default_factory=Environment)
    setup: Setup | None = None  # of a named check; release 0.1.0 recorded none

    # Why it ran, and for which work.
    reason: Name | None = None
    task_ref: Name | None = None
    session_id: Name | None = None
    plan_name: Name | None = None
    plan_wave: Amount | None = None

    @property
    def is_green(self) -> bool:
        return self.outcome is Outcome.PASS

    @property
    def is_bound(self) -> bool:
        """An unbound receipt satisfies no named check and is never reused."""
        return self.commit is not None

    @property
    def is_dirty(self) -> bool:
        return self.dirty.count > 0 or (self.commit is None and self.tree_before is not None)

    def without_output(self) -> Self:
        """What the command printed may hold a secret that no mask knew of."""
        tests = self.tests and self.tests.model_copy(update={"messages": {}})
        return self.model_copy(update={"output_tail": "", "tests": tests})

    def without_names(self) -> Self:
        """With only the digest of its listing of tests, which can be large."""
        if not (self.tests and self.tests.names):
            return self
        return self.with_names(self.tests.names.model_copy(update={"packed": ""}))

    def with_names(self, names: TestNames | None) -> Self:
        tests = self.tests and self.tests.model_copy(update={"names": names})
        return self.model_copy(update={"tests": tests})
