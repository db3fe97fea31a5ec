"""Stops GitHub calls from a background job whose replica has lost its lease."""

from collections.abc import Callable
from contextvars import ContextVar

# Raises to stop the call.
LEASE_CHECK: ContextVar[Callable[[], None]] = ContextVar("permit", default=lambda: None)
