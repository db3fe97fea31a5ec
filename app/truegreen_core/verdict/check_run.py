"""A verdict as GitHub's check run shows it."""

from truegreen_core.model import Frozen
from truegreen_core.verdict.buttons import BUTTONS, Button
from truegreen_core.verdict.findings import Effect
from truegreen_core.verdict.markdown import render_details, render_summary
from truegreen_core.verdict.verdict import State, Verdict

CHECK_NAME = "truegreen"
RELEASE_CHECK_NAME = "truegreen/release"
MAX_TITLE_LENGTH = 200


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
    actions = {action for finding in verdict.findings for action in finding.actions}
    return CheckRunContent(
        status="completed" if conclusion else "in_progress",
        conclusion=conclusion,
        title=title if len(title) <= MAX_TITLE_LENGTH else title[: MAX_TITLE_LENGTH - 1] + "…",
        summary=render_summary(verdict, manual_url),
        text=render_details(verdict, footer),
        buttons=tuple(BUTTONS[each] for each in BUTTONS if conclusion and each in actions),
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
