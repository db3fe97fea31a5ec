"""What else is known of the tests that fail on a head."""

from truegreen_core.model import Frozen, GitId


class FlakyTest(Frozen):
    test: str
    times: int  # that it failed and also passed
    # Of the latest time: the receipts' ids, and where each can be seen.
    failed: str
    passed: str
    failed_url: str = ""
    passed_url: str = ""


class Failure(Frozen):
    """Of one check or command."""

    title: str
    check: str | None = None
    tests: tuple[str, ...]
    flaky: tuple[FlakyTest, ...] = ()
    base: GitId | None = None  # the nearest commit of the base with a run of it
    base_url: str = ""
    failing_on_base: tuple[str, ...] = ()
