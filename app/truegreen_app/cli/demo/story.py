"""What a story is made of. It says what happens and what to expect, never what was decided."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from truegreen_app.cli.demo.stage import Stage
from truegreen_simulator.state.pulls import PullRequest


@dataclass(frozen=True)
class AskGitHub:
    """Whether GitHub would merge without Truegreen, if this job were its required check."""

    pull: PullRequest
    required: str
    expect_merge: bool


@dataclass(frozen=True)
class ExpectBlock:
    pull: PullRequest
    code: str


@dataclass(frozen=True)
class ExpectPass:
    pull: PullRequest
    then_merge: bool = True


Beat = str | AskGitHub | ExpectBlock | ExpectPass


@dataclass(frozen=True)
class Story:
    title: str
    beats: Callable[[Stage], Iterator[Beat]]
