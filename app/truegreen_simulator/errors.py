"""The two ways in which the simulator says no."""

from typing import TypeVar

T = TypeVar("T")


class ScenarioError(Exception):
    """A scenario asked for something that could not happen on GitHub."""


class ApiError(Exception):
    """A refusal that reaches the client as GitHub's JSON error."""

    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.message = message
        self.headers = headers or {}


def found(value: T | None) -> T:
    if value is None:
        raise ApiError(404, "Not Found")
    return value
