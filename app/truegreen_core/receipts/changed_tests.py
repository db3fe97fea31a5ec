"""What a receipt says of the change's edits to tests."""

from typing import Annotated, Literal

from pydantic import Field

from truegreen_core.model import Frozen, GitId
from truegreen_core.receipts.bounds import MAX_LISTED, Amount, FileList, Name, Note, Sha256


class BaseTests(Frozen):
    """The second run: the same code, with its test files as the base has them."""

    # `unedited` needs no run. `unknown` could not start or did not finish, and `note` says why.
    result: Literal["unedited", "passed", "failed", "unknown"]
    commit: GitId | None = None
    files: FileList = Field(default_factory=FileList)  # those that were put back or taken away
    failed: Amount = 0
    failing: Annotated[tuple[Name, ...], Field(max_length=MAX_LISTED)] = ()
    note: Note = ""


class Edits(Frozen):
    """Hashes of what differed from the base. Git keeps no uncommitted tree to compare later."""

    code: Sha256
    tests: Sha256
