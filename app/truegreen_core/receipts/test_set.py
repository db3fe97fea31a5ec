"""The set of tests that a run executed."""

from collections.abc import Callable
from typing import Annotated

from pydantic import Field, StringConstraints

from truegreen_core.model import Frozen
from truegreen_core.receipts.bounds import fit
from truegreen_core.receipts.test_names import TestNames

# The App takes this value from senders that it does not trust, so every field has a limit.
MAX_TESTS = 1_000_000_000
MAX_FAILING = 50
MAX_REPORTS = 100
MAX_NAME_LENGTH = 300
MAX_FILTER_LENGTH = 1_000
MAX_SOURCE_LENGTH = 200
MAX_MESSAGE_LENGTH = 500

_Number = Annotated[int, Field(ge=0, le=MAX_TESTS, strict=True)]
_Name = Annotated[str, StringConstraints(max_length=MAX_NAME_LENGTH)]
_Message = Annotated[str, StringConstraints(max_length=MAX_MESSAGE_LENGTH)]
_Sha256 = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]


class TestSet(Frozen):
    """How many tests ended in each way, and where those numbers were read."""

    __test__ = False  # Its name would make pytest collect it.

    passed: _Number = 0
    failed: _Number = 0
    errored: _Number = 0
    skipped: _Number = 0
    # The part of the command or environment that narrowed the selection, such as `-k login`.
    filter: Annotated[str, StringConstraints(max_length=MAX_FILTER_LENGTH)] | None = None
    # The first names only: there are fewer than `failed + errored` when many tests fail.
    failing: Annotated[tuple[_Name, ...], Field(max_length=MAX_FAILING)] = ()
    # The first tests that passed only on a retry. `passed` includes them. Left out when empty,
    # so that a receipt without any is written as it always was.
    flaky: tuple[_Name, ...] = Field((), max_length=MAX_FAILING, exclude_if=lambda each: not each)
    # The first line of why each test in `failing` failed, where its runner says. It is output.
    messages: dict[_Name, _Message] = Field(
        default_factory=dict, max_length=MAX_FAILING, exclude_if=lambda each: not each
    )
    # Every test and how it ended. None where the runner gave only numbers.
    names: TestNames | None = Field(None, exclude_if=lambda names: names is None)
    # The SHA-256 of each report, by its path.
    report_digests: dict[_Name, _Sha256] = Field(default_factory=dict, max_length=MAX_REPORTS)
    # The report formats or runners, such as `junit` or `pytest, go test`.
    source: Annotated[str, StringConstraints(max_length=MAX_SOURCE_LENGTH)] = ""

    @property
    def executed(self) -> int:
        """The number of tests that ran. A skipped test did not."""
        return self.passed + self.failed + self.errored

    def masked(self, mask: Callable[[str], str]) -> "TestSet":
        """With `mask` applied to each text that the tests or their command chose."""
        texts = {
            "failing": tuple(fit(mask(name), MAX_NAME_LENGTH) for name in self.failing),
            "flaky": tuple(fit(mask(name), MAX_NAME_LENGTH) for name in self.flaky),
            "messages": {
                fit(mask(name), MAX_NAME_LENGTH): fit(mask(message), MAX_MESSAGE_LENGTH)
                for name, message in self.messages.items()
            },
            "names": self.names and self.names.masked(mask),
            "filter": self.filter and fit(mask(self.filter), MAX_FILTER_LENGTH),
        }
        return self.model_copy(update=texts)
