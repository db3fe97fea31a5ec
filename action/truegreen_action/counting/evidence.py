"""Adds up a run's report files, and the summaries in its output."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from truegreen_action.counting.console.summary import Summary
from truegreen_action.counting.roll import Roll
from truegreen_action.counting.tally import Tally
from truegreen_core.receipts import test_set
from truegreen_core.receipts.test_set import TestSet


@dataclass
class Evidence:
    tally: Tally = field(default_factory=Tally)
    sources: list[str] = field(default_factory=list)
    digests: dict[str, str] = field(default_factory=dict)

    def test_set(self, filter_text: str | None) -> TestSet:
        """The count as a receipt holds it, within that value's limits."""
        tally = self.tally
        failing = tally.failing if tally.shows_failure else []
        return TestSet(
            passed=min(tally.truly_passed, test_set.MAX_TESTS),
            failed=min(tally.failed, test_set.MAX_TESTS),
            errored=min(tally.errored, test_set.MAX_TESTS),
            skipped=min(tally.skipped, test_set.MAX_TESTS),
            filter=filter_text and printable(filter_text)[: test_set.MAX_FILTER_LENGTH],
            failing=tuple(printable(name) for name in failing),
            flaky=tuple(printable(name) for name in tally.flaky if name not in failing),
            messages={
                printable(name): printable(tally.messages[name])
                for name in failing
                if name in tally.messages
            },
            names=tally.roll.listing().packed() if lists_all(tally, tally.roll) else None,
            report_digests=_bounded(self.digests),
            source=", ".join(dict.fromkeys(self.sources))[: test_set.MAX_SOURCE_LENGTH],
        )


def lists_all(tally: Tally, roll: Roll) -> bool:
    """Names that disagree with the numbers are those of another run, or of a part of this one."""
    # Passes that were taken back are still on the roll.
    taken_back = tally.hollow + (tally.skipped if tally.hollow_reason else 0)
    # A summary counts a test again for each subtest or tear-down that failed.
    repeats = max(0, tally.failed + tally.errored - 1) + bool(tally.errored)
    return bool(roll) and -repeats <= roll.executed - tally.executed <= taken_back


def from_console(summaries: list[Summary], names: Tally) -> Evidence:
    evidence = Evidence()
    for summary in summaries:
        evidence.tally.add(summary.tally)
        evidence.sources.append(summary.runner)
    evidence.tally.add(names)
    return evidence


def from_reports(reports: Mapping[str, Path]) -> Evidence:
    # Most commands declare no report, and need no XML parser.
    from truegreen_action.counting.reports.errors import UnreadableReportError
    from truegreen_action.counting.reports.reader import read_report

    evidence = Evidence()
    for name, path in sorted(reports.items()):
        try:
            report = read_report(path)
        except UnreadableReportError as error:
            # It may be the one that holds the failure, so the others do not count either.
            remedy = "Fix what writes it, or narrow `report` so that it matches only test reports."
            evidence.tally.add(Tally(why_uncounted=f"The report {name} {error} {remedy}"))
            continue
        tally = report.tally
        tally.fault = tally.fault and f"{name}: {tally.fault}"
        tally.why_uncounted = tally.why_uncounted and f"{name}: {tally.why_uncounted}"
        evidence.tally.add(tally)
        evidence.sources.append(report.format)
        evidence.digests[name] = report.sha256
    return evidence


def printable(text: str) -> str:
    """Text without the control characters and stray surrogates that a database would refuse."""
    return "".join(character if character.isprintable() else " " for character in text)


def _bounded(digests: Mapping[str, str]) -> dict[str, str]:
    """Keep the first reports by name, and one digest that stands for the rest."""
    kept: dict[str, str] = {}
    rest: list[str] = []
    for name, digest in digests.items():
        shown = printable(name)[-test_set.MAX_NAME_LENGTH :]
        if len(kept) < test_set.MAX_REPORTS - 1 and shown not in kept:
            kept[shown] = digest
        else:
            rest.append(digest)
    if rest:
        kept[f"({len(rest)} more)"] = hashlib.sha256("".join(rest).encode()).hexdigest()
    return kept
