"""The events that the runner records."""

from enum import StrEnum
from typing import Literal

from pydantic import Field

from truegreen_core.history.chain import Event
from truegreen_core.model import GitId
from truegreen_core.receipts.bounds import FileList, Name
from truegreen_core.receipts.receipt import RunReceipt


class VerificationExecuted(Event):
    type: Literal["verification_executed"] = "verification_executed"
    receipt: RunReceipt
    branch: Name | None = None  # it leads the App to the pull request. None on a detached HEAD


class UnionVerdict(StrEnum):
    GREEN = "green"
    NOT_GREEN = "not_green"
    NOT_RUN = "not_run"  # a command could not be started there, which says nothing of the merge
    CONFLICT = "conflict"
    UNGATED = "ungated"


class UnionVerified(Event):
    """Advice about one exact pair of commits. Its receipts are evidence for no gate."""

    type: Literal["union_verified"] = "union_verified"
    head_sha: GitId
    trunk_sha: GitId
    trunk: Name
    verdict: UnionVerdict
    tree: GitId | None = None  # of the merge; None after a conflict
    conflicts: FileList = Field(default_factory=FileList)
    receipts: tuple[RunReceipt, ...] = ()
