"""Sets a failure beside the known flakes and the base's run."""

from collections.abc import Iterable, Sequence

from truegreen_core.facts.evidence import Evidence
from truegreen_core.facts.failures import Failure, FlakyTest


def failing_tests(runs: Iterable[Evidence]) -> tuple[str, ...]:
    sets = filter(None, (each.receipt.tests for each in runs))
    return tuple(dict.fromkeys(name for tests in sets for name in tests.failing))


def title_of(evidence: Evidence) -> str:
    """What a flaky test is kept under."""
    return evidence.receipt.check or evidence.receipt.command


def failure_of(
    failed: Sequence[Evidence],
    flaky: Iterable[FlakyTest],
    base: str | None,
    on_base: Sequence[Evidence],
) -> Failure:
    """All are of one check or command. A failure in another variant says nothing of this one."""
    tests = failing_tests(failed)
    variants = {each.receipt.variant for each in failed}
    alike = [each for each in on_base if each.receipt.variant in variants]
    shown = [each for each in alike if set(tests) & set(failing_tests([each]))] or alike
    return Failure(
        title=title_of(failed[0]),
        check=failed[0].receipt.check,
        tests=tests,
        flaky=tuple(each for each in flaky if each.test in tests),
        base=base if alike else None,
        base_url=shown[0].url if shown else "",
        failing_on_base=tuple(each for each in failing_tests(alike) if each in tests),
    )
