"""Comparisons as findings, for the check and the command line alike."""

from collections.abc import Iterable, Iterator

from truegreen_core.facts.comparisons import Comparison, FileFall, SomeTests
from truegreen_core.governance.changed_tests.words import changed_test_finding
from truegreen_core.governance.lost_tests.rules import is_held, switches_off
from truegreen_core.policy.policy import Policy
from truegreen_core.receipts.describe import short
from truegreen_core.verdict.findings import Effect, Finding, counted, quote, quote_some
from truegreen_core.verdict.loss import Loss

_FILES_SHOWN = 3
_NAMES_SHOWN = 5
_GET_NAMES = "To compare by name, have it write a JUnit report, and declare that with `report`."


def lost_test_findings(
    comparisons: Iterable[Comparison],
    policy: Policy,
    *,
    approved_by: str | None,
    how_to_approve: str,
    how_to_get_a_base: str,
) -> list[Finding]:
    """The legs of a matrix mostly say the same, which is told once."""
    told: dict[tuple[str, str], Finding] = {}
    for each in comparisons:
        findings = [_extent(each, how_to_get_a_base)]
        if each.files or each.switched_off.count or each.had_failed.count:
            findings.insert(0, _lost(each, policy, approved_by, how_to_approve))
        if each.changed:
            changed = (each.title, each.changed, policy, approved_by, how_to_approve)
            findings.insert(0, changed_test_finding(*changed))
        for finding in findings:
            about = {"check": each.check, "url": each.url}
            key = (finding.headline, finding.found.removeprefix(f"In {quote(each.title)}"))
            if key not in told or (finding.blocks and not told[key].blocks):
                told[key] = finding.model_copy(update=about)
    return list(told.values())


def _lost(
    comparison: Comparison, policy: Policy, approved_by: str | None, how_to_approve: str
) -> Finding:
    said = list(_losses(comparison))
    is_loss = is_held(comparison)
    needs_person = is_loss and policy.lost_tests == "approve" and approved_by is None
    (headline, first), *others = said
    where = f"In {quote(comparison.title)}"
    found = [f"{where}: {_names(first)}." if first.names else f"{where}."]
    found += [f"{text} ({_names(tests)})." if tests.names else f"{text}." for text, tests in others]
    if comparison.base and comparison.after < comparison.before:
        found.append(f"It executes {comparison.after}, down from {comparison.before}.")
    if is_loss and approved_by:
        found.append(f"{quote(approved_by)} approved that.")
    return Finding(
        code="tests-lost",
        effect=Effect.NEEDS_PERSON if needs_person else Effect.INFORMS,
        headline=headline,
        losses=tuple(
            Loss(kind="tests", path=comparison.title, text=text) for text, _ in said if is_loss
        ),
        expected="The base's tests still run, and so does any that has failed." * needs_person,
        found=" ".join(found),
        remedy=f"Bring them back, and fix the code until they pass. {how_to_approve}"
        * needs_person,
    )


def _losses(comparison: Comparison) -> Iterator[tuple[str, SomeTests]]:
    failed, off = comparison.had_failed, comparison.switched_off
    if failed.count:
        yield f"{counted(failed.count, 'test')} failed and no longer {_run(failed)}", failed
    if switches_off(comparison) or (off.count and not comparison.files):
        verb = "is" if off.count == 1 else "are"
        yield f"{counted(off.count, 'test')} {verb} now skipped or left out", off
    # What was told above is not told again by file.
    if sum(each.tests.count for each in comparison.files) > max(
        failed.count, off.count * switches_off(comparison)
    ):
        yield from ((_fall(each), each.tests) for each in comparison.files[:_FILES_SHOWN])


def _fall(fall: FileFall) -> str:
    where = f"{quote(fall.file)}: " if fall.file else ""
    return f"{where}{counted(fall.tests.count, 'test')} no longer {_run(fall.tests)}"


def _run(tests: SomeTests) -> str:
    return "runs" if tests.count == 1 else "run"


def _names(tests: SomeTests) -> str:
    more = tests.count - len(shown := tests.names[:_NAMES_SHOWN])
    return quote_some(shown) + f" and {more} more" * (more > 0)


def _extent(comparison: Comparison, how_to_get_a_base: str) -> Finding:
    """How far it was compared. Nothing may read as if it had been compared by name."""
    tests = f"The tests of {quote(comparison.title)}"
    if comparison.obstacle == "selective":
        return _not_compared(
            f"{tests} were not compared with the base's",
            "Its command chooses tests by what changed. To notice lost tests, run them all.",
        )
    if comparison.base is None:
        return _not_compared(f"{tests} were not compared with the base's", how_to_get_a_base)
    base = f"the base's at {short(comparison.base)}"
    if comparison.by == "test":
        headline = f"{tests} were compared by name with {base}"
        return Finding(code="tests-compared", effect=Effect.INFORMS, headline=headline)
    return _not_compared(
        f"{tests} were not compared by name with {base}, only by {comparison.by}",
        f"One of the two runs lists no names. {_GET_NAMES}",
    )


def _not_compared(headline: str, found: str) -> Finding:
    return Finding(code="tests-not-compared", effect=Effect.INFORMS, headline=headline, found=found)
