"""Lets a job say, at the last moment before each call, that it may no longer speak."""

from collections.abc import Callable
from contextvars import ContextVar

# Raises to stop the call.
LEASE_CHECK: ContextVar[Callable[[], None]] = ContextVar("permit", default=lambda: None)
