"""How long a job that has often failed waits."""

import pytest
from sqlalchemy.exc import OperationalError

from truegreen_app.github.errors import ForbiddenError, UnavailableError
from truegreen_app.service.handlers import _wait_after


@pytest.mark.parametrize(
    ("error", "seconds"),
    [
        (UnavailableError("GitHub answered 503", 503), 60),
        (OperationalError("BEGIN", None, OSError("refused")), 60),
        (ForbiddenError("GitHub answered 403", 403), 300),
    ],
)
def test_only_a_lasting_fault_earns_the_longest_pause(error, seconds):
    assert _wait_after(error, failures=20).total_seconds() == seconds
