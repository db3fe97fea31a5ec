"""One thing that the gate found, and what it does to the verdict."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from enum import StrEnum

from pydantic import Field

from truegreen_core.model import Frozen
from truegreen_core.verdict.loss import Loss
from truegreen_core.verdict.origin import Origin

MAX_QUOTED_LENGTH = 400
# Line breaks would end a Markdown span, and direction marks can make one name look like another.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]+")


class Effect(StrEnum):
    BLOCKS = "blocks"
    NEEDS_PERSON = "needs_person"
    WAITS = "waits"
    PROVES = "proves"
    STALE = "stale"  # evidence that no longer counts; another finding says what is now lacking
    NOT_REQUIRED = "not_required"
    BROADENS = "broadens"
    INFORMS = "informs"


class Action(StrEnum):
    """What a person can do about a finding. Each surface offers it in its own way."""

    RERUN = "rerun"
    RUN = "run"
    APPROVE = "approve"


class JobRerun(Frozen):
    run_id: int
    attempt: int
    job_id: int


class Dispatch(Frozen):
    workflow: str  # a file name
    ref: str


Start = JobRerun | Dispatch


class Link(Frozen):
    label: str  # the gate's own words
    url: str


class Finding(Frozen):
    """Its texts are the gate's own words, in which everything a user wrote went through `quote`."""

    code: str
    effect: Effect
    headline: str
    expected: str = ""
    found: str = ""
    remedy: str = ""  # it holds wherever it is read, so it names no button: see `actions`
    url: str = ""
    check: str | None = None  # the policy's check that it is about
    evidence: str | None = None  # the id of the run receipt that it rests on
    job: int | None = None  # the id of the job whose failure it tells of
    rerun: int | None = None  # the workflow run whose failed jobs could be run again
    start: Start | None = None  # how the App could have the lacking evidence produced
    until: datetime | None = None  # when time alone changes this finding
    # Left out while empty, so that a finding without any is stored as it always was.
    losses: tuple[Loss, ...] = Field((), exclude_if=lambda losses: not losses)
    origins: tuple[Origin, ...] = Field((), exclude_if=lambda origins: not origins)
    # Sentences that say why its check or job is required, or is not.
    why: tuple[str, ...] = Field((), exclude_if=lambda why: not why)
    # `found` without the ids of commits and trees, for a surface that can show those on request.
    gist: str = Field("", exclude_if=lambda gist: not gist)
    # Shown in place of `url`, where it rests on several things.
    links: tuple[Link, ...] = Field((), exclude_if=lambda links: not links)

    @property
    def actions(self) -> tuple[Action, ...]:
        needs_person = self.effect is Effect.NEEDS_PERSON
        offered = {Action.RERUN: self.rerun, Action.RUN: self.start, Action.APPROVE: needs_person}
        return tuple(action for action, is_offered in offered.items() if is_offered)

    @property
    def blocks(self) -> bool:
        return self.effect in (Effect.BLOCKS, Effect.NEEDS_PERSON)

    @property
    def is_decisive(self) -> bool:
        """Whether it proves something, or stands in the way. All others only explain."""
        return self.blocks or self.effect in (Effect.PROVES, Effect.WAITS)


def quote(text: object) -> str:
    """Set a user's text between backticks that it cannot break out of."""
    line = _UNPRINTABLE.sub(" ", str(text)).replace("`", "'").strip()
    if len(line) > MAX_QUOTED_LENGTH:
        line = line[: MAX_QUOTED_LENGTH - 1] + "…"
    return f"`{line or '(empty)'}`"


def quote_some(texts: Iterable[object], most: int = 5) -> str:
    listed = list(texts)
    shown = ", ".join(quote(text) for text in listed[:most])
    return f"{shown} and {len(listed) - most} more" if len(listed) > most else shown


def spans(text: str) -> Iterator[tuple[str, bool]]:
    """Split a finding's text into its parts, each with whether it is quoted."""
    for index, part in enumerate(text.split("`")):
        if part:
            yield part, index % 2 == 1


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
