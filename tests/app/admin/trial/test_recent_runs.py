"""The shared list of runs gives all of a commit's runs, or none."""

from contextlib import suppress
from datetime import UTC, datetime

import pytest

from truegreen_app.admin.trial.recent_runs import RecentRuns
from truegreen_app.github.actions import Run
from truegreen_app.github.errors import ForbiddenError, UnavailableError


def day(number):
    return datetime(2026, 1, number, tzinfo=UTC)


RUNS = [
    Run(id=number, event="push", head_sha=sha, created_at=day(number))
    for number, sha in ((4, "a"), (4, "a"), (3, "a"), (2, "b"), (1, "b"))
]


@pytest.mark.parametrize(
    ("most", "sha", "since", "expected"),
    [(4, "a", 3, [4, 3]), (3, "a", 3, []), (5, "b", 1, []), (6, "b", 1, [2, 1])],
)
def test_runs_are_given_once_the_list_reaches_past_them(most, sha, since, expected):
    assert [run.id for run in RecentRuns(iter(RUNS), most).on(sha, day(since))] == expected


@pytest.mark.parametrize("error", [UnavailableError, ForbiddenError])
def test_a_list_that_fails_is_not_taken_to_have_ended(error):
    def listed():
        yield RUNS[0]
        raise error("It failed.")

    recent = RecentRuns(listed(), 10)
    with suppress(ForbiddenError):
        assert recent.on("a", day(3)) == []
    assert recent.on("a", day(3)) == []
