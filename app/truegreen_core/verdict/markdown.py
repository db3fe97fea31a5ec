"""The check's text: blockers first, and within GitHub's byte limit."""

from collections.abc import Sequence
from urllib.parse import quote as percent_encode

from truegreen_core.verdict.buttons import BUTTONS
from truegreen_core.verdict.findings import Finding, Link, quote
from truegreen_core.verdict.loss import Loss
from truegreen_core.verdict.topics import (
    LEADS,
    LOSSES_TITLE,
    Topic,
    by_topic,
    lead_of,
    losses_of,
    title_of,
)
from truegreen_core.verdict.verdict import Verdict

# GitHub refuses a summary or a text over 65,535 bytes. The rest is room for the "more" lines.
BYTE_BUDGET = 64_000
# Beyond the first few, a blocker takes one line, so that all legs of a full matrix are named.
BLOCKERS_IN_FULL = 10
LOSSES_SHOWN = 30

_NOT_COUNTED = (
    "No test was counted or compared with the base's: a job shows only how it ended. To notice "
    "lost tests, run them through the Truegreen Action."
)

_DETAILS = (Topic.PROVEN, Topic.STALE, Topic.NOT_REQUIRED, Topic.BROADENED, Topic.NOTES)


def render_summary(verdict: Verdict, manual_url: str = "") -> str:
    """What blocks, the next step, and what must still be proven."""
    topics, lead = by_topic(verdict), lead_of(verdict)
    blockers = topics[Topic.BLOCKS]
    page = _Page(BYTE_BUDGET)
    page.add(_as_lead(lead, manual_url) if lead else f"{LEADS.get(verdict.state, '')}\n")
    page.add_section(LOSSES_TITLE, _first(list(map(_loss, losses_of(verdict)))))
    page.add_section(Topic.CHANGED_TESTS, _first(list(map(_in_brief, topics[Topic.CHANGED_TESTS]))))
    page.add_section(
        title_of(Topic.BLOCKS, verdict),
        [_in_full(finding, manual_url) for finding in blockers[:BLOCKERS_IN_FULL]]
        + [f"- {finding.headline}" for finding in blockers[BLOCKERS_IN_FULL:]],
    )
    page.add_section(Topic.FAILING_TESTS, _first(list(map(_in_brief, topics[Topic.FAILING_TESTS]))))
    page.add_section(Topic.AWAITED, list(map(_in_brief, topics[Topic.AWAITED])))
    return page.text()


def render_details(verdict: Verdict, footer: str = "") -> str:
    """What is proven, stale or not required. Each section keeps a share of the room."""
    topics = by_topic(verdict)
    lines = {title: list(map(_in_brief, topics[title])) for title in _DETAILS if topics[title]}
    if "job-passed" in verdict.codes and not any(each.evidence for each in verdict.findings):
        footer = f"{_NOT_COUNTED}\n\n{footer}".strip()
    room = BYTE_BUDGET - len(footer.encode())
    rendered = {}
    for index, title in enumerate(sorted(lines, key=lambda title: sum(map(len, lines[title])))):
        page = _Page(room // (len(lines) - index))
        page.add_section(title, lines[title])
        rendered[title] = page.text()
        room -= len(rendered[title].encode())
    return "\n\n".join(filter(None, [*(rendered[title] for title in lines), footer]))


def _first(lines: list[str]) -> list[str]:
    more = len(lines) - LOSSES_SHOWN
    return lines[:LOSSES_SHOWN] + [f"- …and {more} more"] * (more > 0)


def _loss(loss: Loss) -> str:
    return f"- {loss.text} ({quote(loss.path)}{f', line {loss.line}' if loss.line else ''})"


def _as_lead(finding: Finding, manual_url: str) -> str:
    rule = " ".join(filter(None, (finding.expected, *finding.why)))
    paragraphs = (
        f"**Blocked:** {finding.headline}.",
        finding.found and f"Found: {finding.found}{_open_link(finding)}",
        f"**Next step:** {finding.remedy}",
        _offer(finding),
        f"Expected: {rule} ({_code(finding, manual_url)})",
    )
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _in_full(finding: Finding, manual_url: str) -> str:
    do = f"{finding.remedy} {_offer(finding)}".strip()
    parts = (("Found", finding.found), ("Do", do), ("Expected", finding.expected))
    lines = [f"- **{finding.headline}** ({_code(finding, manual_url)}){_open_link(finding)}"]
    why = ("Why", _why_the_check(finding))
    return "\n".join(lines + [f"  - {label}: {text}" for label, text in (*parts, why) if text])


def _in_brief(finding: Finding) -> str:
    detail = " ".join(filter(None, (finding.found, finding.remedy, _why_the_check(finding))))
    return f"- {finding.headline}{f'. {detail}' if detail else ''}{_open_link(finding)}"


def _why_the_check(finding: Finding) -> str:
    """A workflow's reason would stand beside every leg of its matrix."""
    return " ".join(each for each in finding.why if finding.check and each != finding.found)


def _offer(finding: Finding) -> str:
    labels = " or ".join(f"**{BUTTONS[action].label}**" for action in finding.actions)
    return labels and f"With write access, use {labels} at the top of this check on GitHub."


def _code(finding: Finding, manual_url: str) -> str:
    return _link(f"`{finding.code}`", manual_url and f"{manual_url}#{finding.code}")


def _open_link(finding: Finding) -> str:
    links = finding.links or (Link(label="open", url=finding.url),)
    return "".join(f" · {_link(e.label, e.url)}" for e in links if _is_web_address(e.url))


def _link(label: str, url: str) -> str:
    if not _is_web_address(url):
        return label
    return f"[{label}]({percent_encode(url, safe=':/?#&=%@+,;')})"


def _is_web_address(url: str) -> bool:
    return url.startswith(("https://", "http://")) and len(url) <= 500


class _Page:
    """Whole lines up to a byte limit, so that a cut never falls inside a quoted span."""

    def __init__(self, room: int) -> None:
        self._room = room
        self._lines: list[str] = []

    def add(self, line: str) -> None:
        self._lines.append(line)
        self._room -= len(line.encode()) + 1

    def add_section(self, title: str, items: Sequence[str]) -> None:
        if not items:
            return
        self.add(f"### {title}\n")
        for index, item in enumerate(items):
            if len(item.encode()) >= self._room:
                self.add(f"- …and {len(items) - index} more that do not fit here")
                break
            self.add(item)
        self.add("")

    def text(self) -> str:
        return "\n".join(self._lines).strip()
