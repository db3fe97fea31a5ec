"""What is known of a failure, as notes."""

from collections.abc import Iterator

from truegreen_core.facts.failures import Failure
from truegreen_core.receipts.describe import short
from truegreen_core.verdict.findings import Effect, Finding, Link, quote, quote_some

_FLAKY_SHOWN = 5


def failure_findings(failure: Failure) -> Iterator[Finding]:
    for each in (*_flaky(failure), *_on_base(failure), *_unknown(failure)):
        yield each.model_copy(update={"check": failure.check})


def _flaky(failure: Failure) -> Iterator[Finding]:
    for each in failure.flaky[:_FLAKY_SHOWN]:
        sides = {"Where it failed": each.failed_url, "Where it passed": each.passed_url}
        if each.failed == each.passed:
            sides = {"Where it passed on a retry": each.failed_url}
        times = "once" if each.times == 1 else f"{each.times} times"
        yield Finding(
            code="test-flaky",
            effect=Effect.INFORMS,
            headline=f"{quote(each.test)} is known to be flaky",
            found=f"It has both failed and passed on the same inputs {times}.",
            remedy="The failure still counts. Run it again, and mend the test.",
            url=each.failed_url,
            links=tuple(Link(label=label, url=url) for label, url in sides.items() if url),
        )


def _on_base(failure: Failure) -> Iterator[Finding]:
    if failure.base and (tests := failure.failing_on_base):
        yield Finding(
            code="test-fails-on-base",
            effect=Effect.INFORMS,
            headline=f"{quote_some(tests)} failed on the base too",
            found=f"That was in {quote(failure.title)}, at {short(failure.base)}.",
            remedy="The failure still counts. Fix it here, or fix the base and merge that.",
            url=failure.base_url,
        )


def _unknown(failure: Failure) -> Iterator[Finding]:
    known = {*failure.failing_on_base, *(each.test for each in failure.flaky)}
    if tests := [each for each in failure.tests if each not in known]:
        found = f"The base has no run of {quote(failure.title)} to compare with."
        if failure.base:
            found = f"The base's run at {short(failure.base)} names no such failure."
        yield Finding(
            code="test-not-known-to-fail",
            effect=Effect.INFORMS,
            headline=f"{quote_some(tests)} {'are' if tests[1:] else 'is'} not known to be flaky",
            found=found,
            url=failure.base_url,
        )
