"""Reads a list for which an installation may have been granted the permission a moment ago."""

from typing import TypeVar

from truegreen_app.github.errors import ForbiddenError
from truegreen_app.github.replies import Reply
from truegreen_app.github.session import ApiSession

M = TypeVar("M", bound=Reply)


def with_optional_permission(session: ApiSession, path: str, model: type[M]) -> list[M]:
    try:
        return list(session.pages(path, model))
    except ForbiddenError:
        session.renew_token()
        return list(session.pages(path, model))
