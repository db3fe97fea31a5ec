"""The points in a change's life at which a gate can be asked."""

from enum import StrEnum


class Stage(StrEnum):
    TASK = "task"
    REVIEW = "review"
    COMPLETION = "completion"
    MERGE = "merge"
    RELEASE = "release"
    DEPLOYMENT = "deployment"
