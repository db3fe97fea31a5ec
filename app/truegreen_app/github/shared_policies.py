"""The organisation's file, and the last good version of a policy that several repositories use."""

from typing import NamedTuple

from pydantic import Base64Bytes

from truegreen_app.github.errors import NotFoundError
from truegreen_app.github.replies import Reply
from truegreen_app.github.session import ApiSession, quoted
from truegreen_core.policy.baseline import ORGANISATION_PATH, ORGANISATION_REPOSITORY


class SharedFile(NamedTuple):
    blob: str
    content: bytes | None  # None for what is no file, or too large


class _Content(Reply):
    sha: str
    type: str
    size: int
    url: str
    content: Base64Bytes = b""


def read_organisation_file(session: ApiSession, full_name: str) -> SharedFile | None:
    """Of this repository's owner. Only a 404 means that there is none: other failures raise."""
    folder = f"repos/{quoted(full_name.partition('/')[0])}/{ORGANISATION_REPOSITORY}/contents/"
    try:
        file = session.get_unless_list(folder + ORGANISATION_PATH, _Content)
    except NotFoundError:
        return None
    # A name still leads to a repository that has been renamed, or transferred to another owner.
    if file and folder.casefold() not in file.url.casefold():
        return None
    if file is None or file.type != "file" or (file.size and not file.content):
        return SharedFile(file.sha if file else "", None)
    return SharedFile(file.sha, file.content)


class SharedPolicies:
    """Asks GitHub each time, and keeps nothing. The service has one that uses its database."""

    def __init__(self, session: ApiSession, full_name: str) -> None:
        self.session, self.full_name = session, full_name

    def organisation_file(self) -> SharedFile | None:
        return read_organisation_file(self.session, self.full_name)

    def last_good(self, source: str) -> SharedFile | None:
        return None

    def note_parent(self, source: str, good: SharedFile | None) -> None:
        """Of the parent that a base branch names. None if it cannot be used now."""
