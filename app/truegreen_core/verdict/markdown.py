"""The check's text: blockers first, and within GitHub's byte limit."""

from collections.abc import Sequence
from urllib.parse import quote as percent_encode

from truegreen_core.verdict.findings import Effect, Finding, quote
from truegreen_core.verdict.verdict import State, Verdict

# GitHub refuses a summary or a text over 65,535 bytes. The rest is room for the "more" lines.
BYTE_BUDGET = 64_000
# Beyond the first few, a blocker takes one line, so that all legs of a full matrix are named.
BLOCKERS_IN_FULL = 10
LOSSES_SHOWN = 30

_NOT_COUNTED = (
    "No test was counted or compared with the base's: a job shows only how it ended. To notice "
    "lost tests, run them through the Truegreen Action."
)

# Notes that a reader should meet before the details.
_CHANGED_TESTS = ("tests-changed",)
_FAILING_TESTS = ("test-flaky", "test-fails-on-base", "test-not-known-to-fail")

DETAIL_SECTIONS = (
    ("Proven", Effect.PROVES),
    ("Stale", Effect.STALE),
    ("Not required", Effect.NOT_REQUIRED),
    ("Why verification broadened", Effect.BROADENS),
    ("Notes", Effect.INFORMS),
)
_LEADS = {
    State.PROVEN: "Everything that this commit needs is proven.",
    State.WAITING: "Nothing blocks so far. The gate decides as soon as the evidence is in.",
    State.UNGATED: "The policy lets this merge without tests. **It is not proven.**",
    State.OVERRIDDEN: "An override lets this commit merge. **It is not proven.**",
    State.REPORTED: "The policy has `mode: report`, so nothing blocks. **This is not proven.**",
}


def render_summary(verdict: Verdict, manual_url: str = "") -> str:
    """What blocks, the next step, and what must still be proven."""
    blockers = [finding for finding in verdict.findings if finding.blocks]
    page = _Page(BYTE_BUDGET)
    if lead := _LEADS.get(verdict.state):
        page.add(f"{lead}\n")
    if blockers and verdict.state is State.BLOCKED:
        page.add(f"**Blocked:** {blockers[0].headline}.\n\n**Next step:** {blockers[0].remedy}\n")
    page.add_section("What this change gives up", _losses(verdict))
    page.add_section("Changed tests", _notes(verdict, _CHANGED_TESTS))
    page.add_section(
        "What blocks" if verdict.state is State.BLOCKED else "What would block",
        [_in_full(finding, manual_url) for finding in blockers[:BLOCKERS_IN_FULL]]
        + [f"- {finding.headline}" for finding in blockers[BLOCKERS_IN_FULL:]],
    )
    page.add_section("About the failing tests", _notes(verdict, _FAILING_TESTS))
    page.add_section("Still to be proven", [_in_brief(f) for f in verdict.having(Effect.WAITS)])
    return page.text()


def render_details(verdict: Verdict, footer: str = "") -> str:
    """What is proven, stale or not required. Each section keeps a share of the room."""
    sections = [(title, verdict.having(effect)) for title, effect in DETAIL_SECTIONS]
    in_summary = (*_CHANGED_TESTS, *_FAILING_TESTS)
    listed = {
        title: [_in_brief(e) for e in found if e.code not in in_summary]
        for title, found in sections
    }
    lines = {title: found for title, found in listed.items() if found}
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


def _notes(verdict: Verdict, codes: Sequence[str]) -> list[str]:
    notes = [_in_brief(each) for each in verdict.having(Effect.INFORMS) if each.code in codes]
    more = len(notes) - LOSSES_SHOWN
    return notes[:LOSSES_SHOWN] + [f"- …and {more} more"] * (more > 0)


def _losses(verdict: Verdict) -> list[str]:
    """Approved and allowed ones too: whoever merges should know of them."""
    losses = [loss for finding in verdict.findings for loss in finding.losses]
    lines = [
        f"- {loss.text} ({quote(loss.path)}{f', line {loss.line}' if loss.line else ''})"
        for loss in losses[:LOSSES_SHOWN]
    ]
    return lines + ([f"- …and {len(losses) - len(lines)} more"] if losses[LOSSES_SHOWN:] else [])


def _in_full(finding: Finding, manual_url: str) -> str:
    code = _link(f"`{finding.code}`", manual_url and f"{manual_url}#{finding.code}")
    parts = (("Expected", finding.expected), ("Found", finding.found), ("Do", finding.remedy))
    lines = [f"- **{finding.headline}** ({code}){_open_link(finding)}"]
    return "\n".join(lines + [f"  - {label}: {text}" for label, text in parts if text])


def _in_brief(finding: Finding) -> str:
    detail = " ".join(filter(None, (finding.found, finding.remedy)))
    return f"- {finding.headline}{f'. {detail}' if detail else ''}{_open_link(finding)}"


def _open_link(finding: Finding) -> str:
    return f" · {_link('open', finding.url)}" if _is_web_address(finding.url) else ""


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
