"""The signs that a test's body never ran, although its runner says that it passed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

# A program that ran no test says little. Longer output is taken to come from tests.
MAX_OUTPUT = 1 << 16


@dataclass(frozen=True)
class Sign:
    pattern: str
    reason: str
    # A sign has one of these two. `cue` is plain text in a warning that may stand anywhere in a
    # command's output, once for each test.
    cue: str = ""
    # Otherwise the sign starts a line of one case's own output, and `unless` starts a line with
    # which the same framework shows that it did run a test.
    unless: str = ""


def _empty(framework: str) -> str:
    return f"A case passed, but its own output says that {framework} ran no test. Check its filter."


SIGNS = (
    Sign(
        # The code under test may leave coroutines of its own, so the name must be a test's.
        r"(?:case\.py:\d+: RuntimeWarning: coroutine '(?:\w+\.)?|coroutine '(?:\w*Test\w*\.)?)"
        r"test\w*' was never awaited",
        "An `async def` test was never awaited. Use IsolatedAsyncioTestCase or an async plugin.",
        cue="' was never awaited",
    ),
    Sign(
        r"\[=+\] Running 0 tests|Running 0 tests|\[  PASSED  \] 0 tests",
        _empty("GoogleTest"),
        unless=r"\[  PASSED  \] [1-9]",
    ),
    Sign(r"No tests ran\b", _empty("Catch2"), unless=r"All tests passed \(|test cases: +[1-9]"),
    Sign(
        r"\[doctest\] test cases: +0 ", _empty("doctest"), unless=r"\[doctest\] test cases: +[1-9]"
    ),
    Sign(r"Ran 0 tests in ", _empty("unittest"), unless=r"Ran [1-9]\d* tests? in "),
    Sign(r"running 0 tests\b", _empty("Rust's harness"), unless=r"running [1-9]\d* tests?\b"),
)

_OF_A_CASE = [sign for sign in SIGNS if sign.unless]
_RAN = "|".join(sign.unless for sign in _OF_A_CASE)
# The start of every line of a case's output that `why_empty` looks at.
TELLING_LINE = "|".join((_RAN, *(sign.pattern for sign in _OF_A_CASE)))
_TELLING = re.compile(rf"(?m)^(?:{TELLING_LINE})")


def why_empty(output: str) -> str:
    """Why a passing case with this output of its own executed nothing; empty if it did."""
    if len(output) >= MAX_OUTPUT or not _TELLING.search(output):
        return ""
    if re.search(rf"(?m)^(?:{_RAN})", output):
        return ""
    return next(s.reason for s in _OF_A_CASE if re.search(rf"(?m)^(?:{s.pattern})", output))


def warnings_in(output: str) -> Iterator[str]:
    """One reason for each test that, by a warning in a command's output, never ran."""
    for sign in SIGNS:
        if sign.cue and sign.cue in output:
            yield from (sign.reason for _ in re.finditer(sign.pattern, output))
