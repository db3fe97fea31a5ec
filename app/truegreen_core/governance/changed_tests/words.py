"""Changed tests as a finding, for the check and the command line alike."""

from truegreen_core.facts.comparisons import ChangedTests
from truegreen_core.policy.policy import Policy
from truegreen_core.verdict.findings import Effect, Finding, counted, quote, quote_some
from truegreen_core.verdict.loss import Loss

_FIX_THE_CODE = "Put the tests back as they were, and fix the code until they pass."
_MEASURE = (
    "Run it again, with `truegreen run CHECK` or through the Action, where the base is known."
)


def changed_test_finding(
    title: str, changed: ChangedTests, policy: Policy, approved_by: str | None, how_to_approve: str
) -> Finding:
    headline, found = _said(changed)
    is_loss = policy.changed_tests == "approve"
    needs_person = is_loss and approved_by is None
    if is_loss and approved_by:
        found += f" {quote(approved_by)} approved that."
    remedy = _MEASURE if changed.seen_by == "nothing" else _FIX_THE_CODE
    return Finding(
        code="tests-changed",
        effect=Effect.NEEDS_PERSON if needs_person else Effect.INFORMS,
        headline=headline,
        losses=(Loss(kind="tests", path=title, text=headline),) * is_loss,
        expected="The tests pass on the new code without being edited." * needs_person,
        found=f"In {quote(title)}: {found}",
        remedy=f"{remedy} {how_to_approve}" * needs_person,
    )


def _said(changed: ChangedTests) -> tuple[str, str]:
    tests = changed.tests
    if changed.seen_by == "nothing":
        why = quote(changed.note) if changed.note else "Its receipt has no second run."
        return "Tests may have changed, and the base's were not run on the new code", why
    if not tests.count:
        return "Tests had to change", "The base's tests do not build or load with the new code."
    names = quote_some(tests.names) + ", …" * (tests.count > len(tests.names))
    names = names if tests.names else counted(tests.count, "test")
    headline = f"{counted(tests.count, 'test')} had to change"
    if changed.seen_by == "second_run":
        return headline, f"{names} failed on the new code as the base has it written."
    return headline, f"{names} failed, and passed after an edit of tests alone."
