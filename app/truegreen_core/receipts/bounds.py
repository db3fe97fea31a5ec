"""The limits on what a receipt holds. The App takes receipts from senders that it distrusts."""

import hashlib
import re
from collections.abc import Collection
from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from truegreen_core.model import Frozen

MAX_NAME = 300
MAX_PATH = 1_000
MAX_NOTE = 2_000
MAX_COMMAND = 16_000
MAX_TAIL = 8_000
MAX_LISTED = 100
MAX_RECEIPT_BYTES = 4_000_000

# PostgreSQL cannot store a NUL, and JSON cannot hold half a surrogate pair.
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")
_WITHOUT_NUL = r"^[^\x00]*$"

Name = Annotated[str, StringConstraints(max_length=MAX_NAME, pattern=_WITHOUT_NUL)]
PathText = Annotated[str, StringConstraints(max_length=MAX_PATH, pattern=_WITHOUT_NUL)]
Note = Annotated[str, StringConstraints(max_length=MAX_NOTE, pattern=_WITHOUT_NUL)]
CommandText = Annotated[str, StringConstraints(max_length=MAX_COMMAND, pattern=_WITHOUT_NUL)]
Tail = Annotated[str, StringConstraints(max_length=MAX_TAIL, pattern=_WITHOUT_NUL)]
Sha256 = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
# Canonical JSON holds no larger integer.
Amount = Annotated[int, Field(ge=0, lt=2**53, strict=True)]


def fit(text: str, limit: int) -> str:
    """Make any text storable, ending it with an ellipsis if it had to be cut."""
    text = _UNSTORABLE.sub("\ufffd", text)
    return text if len(text) <= limit else text[: limit - 1] + "…"


def fit_name(text: str) -> str:
    """Like `fit`, for a part of a run's identity: different texts stay different."""
    if fit(text, MAX_NAME) == text:
        return text
    mark = hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:32]
    return fit(text, MAX_NAME - len(mark)) + mark


class FileList(Frozen):
    """The first paths of a set of files, and the size of the whole set."""

    paths: Annotated[tuple[PathText, ...], Field(max_length=MAX_LISTED)] = ()
    count: Amount = 0

    @classmethod
    def of(cls, paths: Collection[str]) -> Self:
        first = sorted(paths)[:MAX_LISTED]
        return cls(paths=tuple(fit(path, MAX_PATH) for path in first), count=len(paths))

    @model_validator(mode="after")
    def _counts_what_it_lists(self) -> Self:
        if self.count < len(self.paths):
            raise ValueError("count is less than the number of paths")
        return self
