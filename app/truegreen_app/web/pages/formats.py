"""How values read on a page. Whatever returns Markup has escaped what it was given."""

import hashlib
import re
from datetime import UTC, date, datetime

from markupsafe import Markup, escape

from truegreen_core.planning.words import describe_duration
from truegreen_core.verdict.findings import Finding, spans

_TONES = {
    "good": "proven verified merged pass success proves green completed",
    "bad": "blocked bypassed blocks needs_person failure failed halted not_green conflict "
    "fail error tree_changed zero_tests no_test_files uncounted timed_out",
    "wait": "waiting waits stale dispatched validating escalated partial pass_dirty",
    "aside": "ungated overridden reported broadens no_tests",
}
_TONE_OF = {word: tone for tone, words in _TONES.items() for word in (tone, *words.split())}
_EMPHASIS = re.compile(r"\*\*([^*]+)\*\*")  # how the gate names one of GitHub's buttons
_HOUR_MS = 3_600_000


def tone(word: object) -> str:
    """The colour of a state, an effect, an outcome or a conclusion."""
    return _TONE_OF.get(str(word), "plain")


def worded(text: str) -> Markup:
    """A finding's text, with what users wrote set apart."""
    return Markup().join(
        Markup("<code>%s</code>") % part if is_quoted else _with_emphasis(part)
        for part, is_quoted in spans(text)
    )


def _with_emphasis(own_words: str) -> Markup:
    return Markup().join(
        Markup("<b>%s</b>") % part if index % 2 else escape(part)
        for index, part in enumerate(_EMPHASIS.split(own_words))
    )


def unworded(text: str) -> str:
    return "".join(
        part if is_quoted else _EMPHASIS.sub(r"\1", part) for part, is_quoted in spans(text)
    )


def anchor(finding: Finding) -> str:
    """It stays the same from one verdict to the next, so focus can follow its finding."""
    return hashlib.sha256(f"{finding.code} {finding.headline}".encode()).hexdigest()[:12]


def web_address(url: str) -> str:
    """Empty for anything that a link must not lead to."""
    return url if url.startswith(("https://", "http://")) else ""


def moment(at: datetime) -> Markup:
    """In UTC and with its year, as an audit needs it."""
    at = at.astimezone(UTC)
    exact, shown = at.isoformat(timespec="seconds"), f"{day(at)} {at.year}, {at:%H:%M} UTC"
    return Markup('<time datetime="%s" title="%s">%s</time>') % (exact, exact, shown)


def day(at: date) -> str:
    return f"{at.day} {at:%b}"


def duration(milliseconds: int) -> str:
    if milliseconds < _HOUR_MS:
        return describe_duration(milliseconds).removesuffix(" 0 s") if milliseconds else "0 s"
    hours, minutes = divmod(round(milliseconds / 60_000), 60)
    return f"{hours:,} h {minutes} min"


def number(value: int) -> str:
    return f"{value:,}"


def label(word: object) -> str:
    return str(word).replace("_", " ").capitalize()


FILTERS = {
    each.__name__: each
    for each in (tone, anchor, worded, unworded, web_address, moment, day, duration, number, label)
}
