"""Reads what a person types or pastes into the search box."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote

# What an address of GitHub or of the App stands for. The first that fits decides.
_ADDRESSES = (
    (r"/actions/runs/([0-9]+)", r" \1 "),
    (r"/(?:commits?|releases|evidence)/([0-9a-fA-F]{7,64})\b", r" \1 "),
    (r"/pulls?/([0-9]+)", r" #\1 "),
    (r"/releases/tag/([^\s?#]+)", r" \1 "),
    (r"/repos/[0-9]+/(?:history|verdicts)/([0-9]+)", r" entry:\1 "),
)
_PULL_REQUEST = re.compile(
    r"(?:\b(?:PR|pull(?: request)?) ?#?|(?<![\w.-])(?:[\w.-]+/[\w.-]+)?#)([0-9]{1,18})\b",
    re.IGNORECASE,
)
_ENTRY = re.compile(r"\bentry:([0-9]{1,18})\b")
_ID = re.compile(r"\W*([0-9a-fA-F]{7,64})\W*")
MAX_SEARCH = 1_000


@dataclass(frozen=True)
class TypedSearch:
    entry: int | None = None
    pull_request: int | None = None
    # These two may also be plain words, as 404 and "defaced" are. The history decides.
    number: int | None = None
    ids: dict[str, str] = field(default_factory=dict)  # by the word as it was typed
    words: tuple[str, ...] = ()


def read_search(typed: str) -> TypedSearch:
    text = " ".join(map(_without_address, typed[:MAX_SEARCH].split()))
    entry, text = _take(_ENTRY, text)
    pull_request, text = _take(_PULL_REQUEST, text)
    words = tuple(text.split())
    is_number = re.fullmatch(r"\W*([0-9]{1,18})\W*", text)
    return TypedSearch(
        entry=entry,
        pull_request=pull_request,
        number=int(is_number[1]) if is_number and pull_request is None else None,
        ids={word: found[1].lower() for word in words if (found := _ID.fullmatch(word))},
        words=words,
    )


def _without_address(word: str) -> str:
    for pattern, kept in _ADDRESSES if "/" in word else ():
        if found := re.search(pattern, word):
            return unquote(found.expand(kept))
    return word


def _take(pattern: re.Pattern[str], text: str) -> tuple[int | None, str]:
    found = pattern.search(text)
    return (int(found[1]), pattern.sub(" ", text, count=1)) if found else (None, text)
