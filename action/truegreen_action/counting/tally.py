"""The running count that every report and summary is read into."""

from dataclasses import dataclass, field
from typing import Literal

from truegreen_action.counting.roll import Roll
from truegreen_core.receipts.test_names import Ending
from truegreen_core.receipts.test_set import MAX_FAILING, MAX_MESSAGE_LENGTH, MAX_NAME_LENGTH

Result = Literal["passed", "failed", "errored", "skipped"]
ENDINGS: dict[Result, Ending] = {
    "passed": Ending.PASSED,
    "failed": Ending.FAILED,
    "errored": Ending.FAILED,
    "skipped": Ending.SKIPPED,
}


@dataclass
class Tally:
    """Tests by result, and any reason why the numbers cannot be trusted."""

    passed: int = 0
    failed: int = 0
    errored: int = 0
    skipped: int = 0
    failing: list[str] = field(default_factory=list)
    # Tests that passed only on a retry.
    flaky: list[str] = field(default_factory=list)
    # A failure that no test accounts for, as a sentence.
    fault: str = ""
    # Why the numbers cannot be relied on, as a sentence. Such a run is never counted.
    why_uncounted: str = ""
    # Passes that executed no test, which `passed` includes, and the sentence that says why.
    hollow: int = 0
    hollow_reason: str = ""
    # Whether any Go subtest was seen. Without one, a pass may be an empty parent's.
    subtests_seen: bool = False
    # Why each of `failing` failed, where that is known.
    messages: dict[str, str] = field(default_factory=dict)
    roll: Roll = field(default_factory=Roll, compare=False)

    @property
    def truly_passed(self) -> int:
        return max(0, self.passed - self.hollow)

    @property
    def executed(self) -> int:
        return self.truly_passed + self.failed + self.errored

    @property
    def shows_failure(self) -> bool:
        return bool(self.failed or self.errored or self.fault)

    def record(
        self, result: Result, name: str, place: tuple[str, str] | None = None, message: str = ""
    ) -> None:
        """`place` is its file or suite, and its name in there."""
        self.roll.add(ENDINGS[result], *(place or ("", name)))
        if result == "passed":
            self.passed += 1
        elif result == "skipped":
            self.skipped += 1
        else:
            self.failed += result == "failed"
            self.errored += result == "errored"
            self.name_failure(name, message)

    def name_failure(self, name: str, message: str = "") -> None:
        _keep(self.failing, name)
        if (message := message.strip()) and (name := name[:MAX_NAME_LENGTH]) in self.failing:
            self.messages.setdefault(name, message[:MAX_MESSAGE_LENGTH].partition("\n")[0])

    def name_flaky(self, name: str) -> None:
        _keep(self.flaky, name)

    def pass_retried(self) -> None:
        """Every test that failed is known to have passed in a later attempt."""
        self.passed += self.failed - self.roll.pass_retried()
        self.failed, self.fault, self.failing, self.messages = 0, "", [], {}

    def skip_passes(self, passes: int, reason: str) -> None:
        """Count as skipped some real tests that were shown as passing, and whose body never ran."""
        if passes := min(passes, self.truly_passed):
            self.passed, self.skipped = self.passed - passes, self.skipped + passes
            self.hollow_reason = self.hollow_reason or reason

    def discount(self, passes: int, reason: str) -> None:
        """Take back passes that turn out to have executed nothing."""
        if passes > 0:
            self.hollow = min(self.passed, self.hollow + passes)
            self.hollow_reason = self.hollow_reason or reason

    def add(self, other: "Tally") -> None:
        self.passed += other.passed
        self.failed += other.failed
        self.errored += other.errored
        self.skipped += other.skipped
        self.fault = self.fault or other.fault
        self.why_uncounted = self.why_uncounted or other.why_uncounted
        self.subtests_seen |= other.subtests_seen
        self.discount(other.hollow, other.hollow_reason)
        self.hollow_reason = self.hollow_reason or other.hollow_reason
        self.roll.extend(other.roll)
        for name in other.failing:
            self.name_failure(name, other.messages.get(name, ""))
        for name in other.flaky:
            self.name_flaky(name)


def _keep(names: list[str], name: str) -> None:
    name = name[:MAX_NAME_LENGTH]
    if name and len(names) < MAX_FAILING and name not in names:
        names.append(name)
