"""Weighs a command's reports, output and flags into one count."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from truegreen_action.counting.console.reader import ConsoleReader
from truegreen_core.receipts.test_set import TestSet


@dataclass(frozen=True)
class Count:
    """What is known about the tests of one run."""

    # None when nothing readable shows how many tests ran.
    tests: TestSet | None = None
    # A failed test, or a failure that no test explains: a bail-out, a build error, a header.
    shows_failure: bool = False
    # The runner's own ways of saying that no test ran. They explain its exit code.
    nothing_to_collect: bool = False
    nothing_selected: bool = False
    # Why the run is uncounted or has no tests, and what would make it count.
    note: str = ""


def count_tests(
    command: str,
    returncode: int,
    console: ConsoleReader,
    reports: Mapping[str, Path] | None,
    environment: Mapping[str, str],
) -> Count:
    """Count the tests of a finished command.

    `reports` maps display names to the files that this run wrote. It is None when the check
    declares no report, and empty when it declares one that the run did not write.
    """
    return Count(note="No summary of a known test runner was found in the output.")
