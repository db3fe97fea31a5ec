"""Repeats a transaction that PostgreSQL undid because it collided with another."""

import random
import time
from collections.abc import Callable
from typing import TypeVar

from sqlalchemy import exc

T = TypeVar("T")

# The database is down, full or busy. The same work may succeed later.
OUTAGES = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError)
ATTEMPTS = 4
LONGEST_PAUSE_SECONDS = 0.05
_CONFLICTS = ("40001", "40P01")  # a serialisation failure, a deadlock


def retry_conflicts(transaction: Callable[[], T]) -> T:
    for _ in range(ATTEMPTS - 1):
        try:
            return transaction()
        except exc.DBAPIError as error:
            if getattr(error.orig, "sqlstate", None) not in _CONFLICTS:
                raise
        time.sleep(random.uniform(0, LONGEST_PAUSE_SECONDS))
    return transaction()


def is_outage(error: BaseException) -> bool:
    """A session that the server ended for idling raises another class, and is one too."""
    is_cut_off = isinstance(error, exc.DBAPIError) and error.connection_invalidated
    return is_cut_off or isinstance(error, OUTAGES)
