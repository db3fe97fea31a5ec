"""Labels a failure by what the same command did on the base commit."""

import re
from collections import Counter

from truegreen_core.receipts.bounds import MAX_NAME, fit
from truegreen_core.receipts.outcome import Outcome
from truegreen_core.receipts.receipt import Baseline, Label, RunReceipt
from truegreen_core.receipts.test_set import TestSet

# On the base the command finished and nothing failed, if only because the tests are new.
_WITHOUT_FAILURE = (Outcome.PASS, Outcome.ZERO_TESTS, Outcome.NO_TEST_FILES)
# Two checkouts differ in their folders, timings and line numbers even when they fail alike.
_INCIDENTAL = re.compile(r"(?<![\w.])(?:[A-Za-z]:)?[/\\]\S*[/\\]|\d+")


def unmeasured(tests: TestSet | None, note: str = "") -> Baseline:
    return Baseline(tests=dict.fromkeys(_failing(tests), Label.UNVERIFIED), note=note)


def compare_with_base(failed: RunReceipt, on_base: RunReceipt) -> Baseline:
    """`pre_existing` needs each failing test, or else each line of output, on the base too."""
    labels = {name: _label_of_test(name, failed, on_base) for name in _failing(failed.tests)}
    return Baseline(
        label=_label_of_run(failed, on_base, set(labels.values())),
        commit=on_base.commit,
        outcome=on_base.outcome,
        tests=labels,
    )


def _label_of_test(name: str, failed: RunReceipt, on_base: RunReceipt) -> Label:
    if on_base.outcome in _WITHOUT_FAILURE:
        return Label.NEW
    if on_base.outcome is not Outcome.FAIL:
        return Label.UNVERIFIED
    if name in _failing(on_base.tests):
        return Label.PRE_EXISTING
    # A failure of the base's own may be a file that did not load, with this very test in it.
    has_own_failures = not set(_failing(on_base.tests)) <= set(_failing(failed.tests))
    is_known = _names_every_failure(on_base.tests) and not has_own_failures
    return Label.NEW if is_known else Label.UNVERIFIED


def _label_of_run(failed: RunReceipt, on_base: RunReceipt, labels: set[Label]) -> Label:
    # A finding is scored only in a file that this change touched.
    if on_base.outcome in _WITHOUT_FAILURE or Label.NEW in labels or failed.findings.count:
        return Label.NEW
    if on_base.outcome is not Outcome.FAIL:
        return Label.UNVERIFIED
    if labels:
        same = labels == {Label.PRE_EXISTING} and _names_every_failure(failed.tests)
    else:
        same = failed.returncode == on_base.returncode and _lines(failed) <= _lines(on_base)
    return Label.PRE_EXISTING if same else Label.UNVERIFIED


def _lines(receipt: RunReceipt) -> Counter[str]:
    return Counter(_INCIDENTAL.sub("", receipt.output_tail).splitlines())


def _failing(tests: TestSet | None) -> list[str]:
    return [fit(name, MAX_NAME) for name in tests.failing] if tests else []


def _names_every_failure(tests: TestSet | None) -> bool:
    return tests is not None and 0 < tests.failed + tests.errored <= len(tests.failing)
