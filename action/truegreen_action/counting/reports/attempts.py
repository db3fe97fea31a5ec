"""Tells several attempts of one test from several tests with one name."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from truegreen_action.counting.tally import Result

_SEVERITY: dict[Result, int] = {"passed": 0, "skipped": 1, "failed": 2, "errored": 3}


@dataclass(slots=True)
class Case:
    group: str
    # None if the report leaves the attribute out.
    name: str | None
    file: str = ""
    result: Result = "passed"
    retried: bool = False
    # Why it executed nothing, if its own output says so.
    empty: str = ""
    message: str = ""

    @property
    def failed(self) -> bool:
        return self.result in ("failed", "errored")

    def worsen(self, result: Result) -> None:
        if _SEVERITY[result] > _SEVERITY[self.result]:
            self.result = result


def last_attempts(cases: Sequence[Case], declared: int, *, unique_names: bool) -> Iterator[Case]:
    """The tests among a suite's cases. Its header has `declared` tests.

    Cases with one name are attempts only if the header counts fewer tests than there are cases, or
    the runner never gives two tests one name. A failure is set aside only if the header counts each
    name exactly once, since otherwise it may belong to another test.
    """
    if not unique_names and not 0 < declared < len(cases):
        yield from cases
        return
    by_name: dict[object, list[Case]] = {}
    for case in cases:
        key = (case.group, case.name, case.file) if case.name else id(case)
        by_name.setdefault(key, []).append(case)
    for attempts in by_name.values():
        *earlier, last = attempts
        if declared == len(by_name) or (
            (unique_names or declared > len(by_name)) and not any(each.failed for each in earlier)
        ):
            last.retried |= bool(earlier)
            yield last
        else:
            yield from attempts
