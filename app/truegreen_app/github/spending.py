"""Counts what one piece of work spends of an installation's rate limit."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from http import HTTPStatus

from truegreen_app.github.wire import Call

_FREE = (None, HTTPStatus.NOT_MODIFIED, HTTPStatus.UNAUTHORIZED)


@dataclass
class Spending:
    calls: int = 0
    remaining: int | None = None


_CURRENT: ContextVar[Spending | None] = ContextVar("spending", default=None)


@contextmanager
def counting_calls() -> Iterator[Spending]:
    spending = Spending()
    token = _CURRENT.set(spending)
    try:
        yield spending
    finally:
        _CURRENT.reset(token)


def count_call(call: Call) -> None:
    if (spending := _CURRENT.get()) and call.installation_id and call.status not in _FREE:
        spending.calls += 1
        spending.remaining = call.remaining
