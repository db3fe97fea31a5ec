"""Programs that some tests need and a developer's machine may lack."""

import os
import shutil

import pytest

REQUIRE_ALL = "TRUEGREEN_TESTS_REQUIRE_ALL"


def require_tool(*names):
    """The path of the first of these programs on PATH. Without one, see `unavailable`."""
    found = next(filter(None, map(shutil.which, names)), None)
    return found or unavailable(f"{' or '.join(names)} is not on PATH")


def unavailable(reason):
    """Skips the test, or fails it where every test must run."""
    if os.environ.get(REQUIRE_ALL) == "1":
        pytest.fail(f"{reason}, and {REQUIRE_ALL}=1 forbids skipping.", pytrace=False)
    pytest.skip(f"{reason}. Install it to run this test.")
