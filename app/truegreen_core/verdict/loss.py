"""What an approver gives up."""

from typing import Literal

from truegreen_core.model import Frozen

LossKind = Literal[
    "trigger",  # a workflow starts less often
    "job",
    "command",
    "leg",  # a leg of a matrix, or the lowest version of a tool
    "condition",
    "failure",  # a failure no longer counts
    "tests",
    "policy",
    "unknown",  # the two versions could not be compared
]


class Loss(Frozen):
    kind: LossKind
    path: str
    job: str | None = None  # its key; None where the whole file is concerned
    line: int | None = None
    # A sentence that stands alone, with no full stop. What a user wrote went through `quote`.
    text: str
