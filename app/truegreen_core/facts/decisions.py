"""What people decided about a pull request."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from truegreen_core.model import Frozen, GitId


class Decision(Frozen):
    """Recorded whoever made it: the rules say whether that person may make it."""

    user: str
    permission: str  # as GitHub reports it: admin, write, read or none
    head_sha: GitId
    decided_at: datetime

    @property
    def by_admin(self) -> bool:
        return self.permission == "admin"

    @property
    def by_writer(self) -> bool:
        return self.permission in ("admin", "write")


class Approval(Decision):
    """Consent to the definition files as they stood at `head_sha`."""

    via: Literal["review", "button", "comment"]
    files: dict[str, GitId]  # `Definitions.files` of that head


class Team(Frozen):
    """A team under the policy's `approvers`."""

    name: str  # "@acme/platform"
    members: tuple[str, ...] = ()  # those who have approved the pull request
    # Why it matches nobody: no Members permission, no such team, or another organisation's.
    problem: Literal["forbidden", "unknown", "foreign"] | None = None


class Override(Decision):
    reason: str


class RefusedCommand(Decision):
    """A comment or button that had no effect. The check tells its sender why."""

    command: str
    cause: str


class Request(Decision):
    """A reviewer's added requirement: a check's name, or a property for some check to prove.

    It outlasts the head that it was made on, until that reviewer or an admin withdraws it.
    """

    target: str
    reason: str
    withdrawn: bool = False
    # A withdrawal of everyone's request for the target, which only an admin can make.
    of_everyone: bool = Field(False, exclude_if=lambda of_everyone: not of_everyone)
