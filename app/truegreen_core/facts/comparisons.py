"""How a run's tests differ from the base's. Facts hold this, and never the lists of names."""

from typing import Literal

from truegreen_core.model import Frozen, GitId


class SomeTests(Frozen):
    count: int = 0
    names: tuple[str, ...] = ()  # the first, where they are known


class FileFall(Frozen):
    file: str  # or suite. Empty where the runner names none
    tests: SomeTests


class ChangedTests(Frozen):
    # `nothing` is a second run that was asked for and gave no answer, and `note` says why.
    seen_by: Literal["second_run", "history", "nothing"]
    tests: SomeTests = SomeTests()
    note: str = ""


class Comparison(Frozen):
    """Of one check or command in one variant, or of all its shards together."""

    title: str  # the check's name, or the job's
    check: str | None = None
    evidence: str  # the id of a receipt on the head
    url: str = ""
    # Why it was not compared with the base. Tests that had failed are looked for even with no base.
    obstacle: Literal["no_base", "selective"] | None = None
    base: GitId | None = None
    by: Literal["test", "file", "count"] = "count"
    hides_names: bool = False  # the base's run lists its tests by name, and this one does not
    before: int = 0  # executed tests
    after: int = 0
    files: tuple[FileFall, ...] = ()  # the largest falls
    # Executed on the base, and now skipped, or left out though their file is unchanged.
    switched_off: SomeTests = SomeTests()
    edits_test_files: bool = False
    edits_code: bool = False
    # They failed earlier in this change, and have not been executed since.
    had_failed: SomeTests = SomeTests()
    changed: ChangedTests | None = None  # of all its variants, so only the first has it
