"""Reads YAML 1.2 into plain data with line numbers, within stated limits."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from truegreen_core.documents.outline import Outline
from truegreen_core.errors import InvalidFileError, Problem

MAX_BYTES = 1024 * 1024
_SMALL_BYTES = 16 * 1024


@dataclass(frozen=True)
class Document:
    """One parsed file. `data` is shared between callers: never change it."""

    path: str
    data: Any
    outline: Outline = field(default_factory=Outline, compare=False, repr=False)

    def line(self, *keys: str | int) -> int | None:
        """The line of the value under these keys, or of its nearest ancestor that exists."""
        return self.outline.nearest(keys).line

    def spelling(self, *keys: str | int) -> str | None:
        """How a number or boolean was written: `3.10` for the value 3.1."""
        outline = self.outline
        for key in keys:
            outline = outline.child(key)
        return outline.spelling


def load_yaml(path: str, content: bytes | str) -> Document:
    """Parse one YAML document; an empty file has the data None. Raises InvalidFileError."""
    if len(content) > MAX_BYTES:
        cause = f"The file is larger than {MAX_BYTES // 1024**2} MiB."
        raise InvalidFileError([Problem(path, None, cause, "Make it smaller.")])
    parsed = (_parse_small if len(content) <= _SMALL_BYTES else _parse_large)(path, content)
    if isinstance(parsed, Problem):
        raise InvalidFileError([parsed])
    return parsed


def _parse(path: str, content: bytes | str) -> Document | Problem:
    # The parser is imported late, so that a command that reads no YAML starts sooner.
    from truegreen_core.documents.composer import compose

    try:
        return Document(path, *compose(path, content))
    except InvalidFileError as error:
        # Refusals are remembered too: a broken file is read as often as a sound one.
        return error.problems[0]


# A parsed file takes many times its own size, so fewer of the large ones are kept.
_parse_small = lru_cache(maxsize=256)(_parse)
_parse_large = lru_cache(maxsize=48)(_parse)
