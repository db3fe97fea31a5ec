"""A verdict as GitHub's check run shows it."""

from collections.abc import Iterator

from truegreen_core.model import Frozen
from truegreen_core.verdict.findings import Effect
from truegreen_core.verdict.markdown import render_details, render_summary
from truegreen_core.verdict.verdict import State, Verdict

CHECK_NAME = "truegreen"
RELEASE_CHECK_NAME = "truegreen/release"
MAX_TITLE_LENGTH = 200


class Button(Frozen):
    identifier: str
    label: str
    description: str


RERUN = Button(identifier="rerun", label="Re-run failed jobs", description="Run what failed again")
APPROVE = Button(
    identifier="approve", label="Approve changes", description="Accept the changed definitions"
)
RUN = Button(identifier="run", label="Run missing checks", description="Start what lacks evidence")


class CheckRunContent(Frozen):
    status: str
    conclusion: str | None
    title: str
    summary: str
    text: str
    buttons: tuple[Button, ...]


def render_check_run(
    verdict: Verdict, *, manual_url: str = "", footer: str = ""
) -> CheckRunContent:
    """`manual_url` is the page that explains finding codes; `footer` is trusted Markdown."""
    conclusion = _conclusion(verdict)
    title = verdict.title.replace("`", "")
    return CheckRunContent(
        status="completed" if conclusion else "in_progress",
        conclusion=conclusion,
        title=title if len(title) <= MAX_TITLE_LENGTH else title[: MAX_TITLE_LENGTH - 1] + "…",
        summary=render_summary(verdict, manual_url),
        text=render_details(verdict, footer),
        buttons=tuple(_buttons(verdict)) if conclusion else (),
    )


def _conclusion(verdict: Verdict) -> str | None:
    match verdict.state:
        case State.WAITING:
            return None
        case State.PROVEN:
            return "success"
        case State.BLOCKED:
            return "failure" if verdict.having(Effect.BLOCKS) else "action_required"
        case State.UNGATED | State.OVERRIDDEN | State.REPORTED:
            return "neutral"


def _buttons(verdict: Verdict) -> Iterator[Button]:
    if verdict.runs_to_repeat:
        yield RERUN
    if verdict.starts():
        yield RUN
    if verdict.having(Effect.NEEDS_PERSON):
        yield APPROVE
