"""Marks the methods that change GitHub's state."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])


def verb(method: Method) -> Method:
    """Make the change atomic, and deliver its webhooks once the state is unlocked."""

    @wraps(method)
    def atomically(self: Any, *arguments: Any, **options: Any) -> Any:
        with self.github.webhooks.after_change():
            return method(self, *arguments, **options)

    return cast(Method, atomically)
