"""Plays stories, reports what GitHub and the gate really answered, and checks each answer."""

import re
from collections.abc import Sequence

from truegreen_app.cli.demo.narrator import Narrator
from truegreen_app.cli.demo.stage import Stage
from truegreen_app.cli.demo.story import AskGitHub, Beat, ExpectBlock, ExpectPass, Story
from truegreen_core.verdict.check_run import CHECK_NAME
from truegreen_simulator.state.checks import CheckRun
from truegreen_simulator.state.pulls import PullRequest

_NEXT_STEP = re.compile(r"^\*\*Next step:\*\* (.+)$", re.MULTILINE)


class UnexpectedAnswerError(Exception):
    """Ends one story. Its text says what was expected."""


def play(stories: Sequence[Story], stage: Stage, narrator: Narrator) -> bool:
    """Whether every story went as expected. One that does not leaves the others to play."""
    failed = 0
    for number, story in enumerate(stories, 1):
        narrator.begin(number, story.title)
        try:
            for beat in story.beats(stage):
                _play_beat(beat, stage, narrator)
        except UnexpectedAnswerError as error:
            narrator.complain(str(error))
            failed += 1
    narrator.conclude(len(stories), failed)
    return not failed


def _play_beat(beat: Beat, stage: Stage, narrator: Narrator) -> None:
    match beat:
        case str():
            narrator.tell(beat)
        case AskGitHub(pull, required, expect_merge):
            merges = pull.github_allows_merge([required])
            narrator.github_alone(required, merges=merges)
            _expect(merges == expect_merge, "GitHub alone should have answered the opposite.")
        case ExpectBlock(pull, code):
            check = _read_check(pull, stage, narrator)
            blocks = check.conclusion in ("failure", "action_required")
            named = f"`{code}`" in (check.summary or "")
            _expect(blocks and named, f"The gate should have blocked with `{code}`.")
            _expect(not pull.github_allows_merge(), "The merge button should have been off.")
        case ExpectPass(pull, then_merge):
            check = _read_check(pull, stage, narrator)
            _expect(check.conclusion == "success", "The gate should have passed.")
            _expect(pull.github_allows_merge(), "The merge button should have been on.")
            if then_merge:
                pull.merge()
                stage.settle()


def _read_check(pull: PullRequest, stage: Stage, narrator: Narrator) -> CheckRun:
    stage.settle()
    check = pull.check(CHECK_NAME)
    if check is None:
        raise UnexpectedAnswerError("The gate should have published a check.")
    next_step = _NEXT_STEP.search(check.summary or "")
    narrator.truegreen(check.state, check.title or "", next_step[1] if next_step else "")
    return check


def _expect(holds: bool, otherwise: str) -> None:
    if not holds:
        raise UnexpectedAnswerError(otherwise)
