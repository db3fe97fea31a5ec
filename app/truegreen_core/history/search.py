"""The words by which an entry is found. A search is split by the same rule as an entry is."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from truegreen_core.history.lines import checks_of, failing_tests_of, saving, words_of
from truegreen_core.history.listing import listed_commit
from truegreen_core.history.sync_events import Happening

MAX_WORD = 48  # it holds a marked commit id. Longer words are cut, in entries and searches alike
# Thai, Lao, Burmese, Khmer, Japanese, Chinese and emoji have no spaces: each sign is a word.
_SIGNS = (
    r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2600-\u27bf\u3041-\u9fff\U0001f300-\U0001faff"
    r"\U00020000-\U0003ffff"
)
_WORD = re.compile(rf"[{_SIGNS}]|[^\W_{_SIGNS}]+")
_ASCII_WORD = re.compile("[a-z0-9]+")
_ACCENTS = re.compile(r"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
# What an entry's own page shows in words. Field names, hashes and times would match everything.
_NAMED = frozenset(
    [
        "agent",
        "author",
        "base_ref",
        "branch",
        "cause",
        "codes",
        "command",
        "comment",
        "failing",
        "intent",
        "job_name",
        "model",
        "path",
        "question",
        "reason",
        "run_id",
        "runs",
        "session_id",
        "subject",
        "summary",
        "target",
        "task_refs",
        "title",
        "user",
        "variant",
        "workflow",
        "workflows",
    ]
)


class Mark(StrEnum):
    """Begins a word that stands for one exact thing. No text gives such a word."""

    CHECK = "@k"
    COMMIT = "@c"
    RECEIPT = "@r"
    TEST = "@t"
    TYPE = "@y"

    def of(self, name: str) -> str:
        if self is Mark.COMMIT:  # as it is, so that its first digits find it
            return f"{self}{name}"[:MAX_WORD]
        return self + hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16]


@dataclass(frozen=True)
class Searchable:
    """Words with a space on both sides of each."""

    public: str
    team: str  # what a visitor to a public repository may not see, and so not find


def split_words(text: str) -> list[str]:
    """Without case or accents."""
    if text.isascii():
        found = _ASCII_WORD.findall(text.lower())
    else:
        plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
        found = _WORD.findall(
            _ACCENTS.sub("", plain).replace("\N{LATIN SMALL LETTER DOTLESS I}", "i")
        )
    return [word[:MAX_WORD] for word in found]


def searchable(seen: Happening, saved_ms: int = 0, reused: Iterable[str] = ()) -> Searchable:
    """`reused` are the receipts that a release's or deployment's verdict relied on."""
    event, line = seen.event, words_of(seen.event)
    about = event.get("receipt") or event.get("reuse") or event
    shown = (line.title, line.detail, line.prose, saving(saved_ms), *checks_of(event))
    words = split_words(" ".join(dict.fromkeys((*shown, *_named(event)))))
    words += [Mark.TYPE.of(seen.type), *map(Mark.CHECK.of, checks_of(event))]
    words += map(Mark.TEST.of, failing_tests_of(event))
    receipts = (about.get("id"), about.get("original"), *event.get("evidence", ()), *reused)
    words += map(Mark.RECEIPT.of, filter(None, receipts))
    if (commit := about.get("commit")) and commit != listed_commit(event):  # a test merge
        words.append(Mark.COMMIT.of(commit))
    work = split_words(f"{about.get('task_ref') or ''} {about.get('plan_name') or ''}")
    if seen.synced_by:
        sender = split_words(f"Self-reported by {seen.synced_by}")
        return Searchable("", _spaced([*words, *work, *sender]))
    return Searchable(_spaced(words), _spaced(work))


def _spaced(words: list[str]) -> str:
    return f" {' '.join(words)} " if words else ""


def _named(fields: Mapping[str, Any]) -> Iterator[str]:
    for name, value in fields.items():
        if name == "union":  # a merge copies it from synced history
            continue
        for each in value if isinstance(value, list) else (value,):
            if isinstance(each, dict):
                yield from _named(each)
            elif each and name in _NAMED:
                yield str(each)
    if "attempt" in fields and "id" in fields:  # a workflow run
        yield str(fields["id"])
