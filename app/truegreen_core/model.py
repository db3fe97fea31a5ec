"""The base of every value that the rules read, return or store."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints

# A repository hashes with SHA-1 or SHA-256.
GitId = Annotated[str, StringConstraints(pattern=r"^(?:[0-9a-f]{40}|[0-9a-f]{64})$")]


class Frozen(BaseModel):
    """An immutable value that survives a round trip through JSON."""

    # Validators are built on first use, so a command pays only for the models that it touches.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


COMMIT_STATUSES = 0  # stands where a check run has the id of its App. No App has this one
